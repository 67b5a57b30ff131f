// NEON's primitives for the matrix products of bytes. See isa/partial_sums.h for the contracts.
#pragma once

#include "kernels/vector/isa/neon/dot.h"

namespace plumb::PLUMB_ISA {

PLUMB_INLINE I32 splat_quad(const std::byte* bytes) {
  const auto halves = as<I16>(splat<I32>(load<std::int32_t>(bytes)));
  if constexpr (kTraits.byte_instruction != ByteInstruction::widening) return as<I32>(halves);
  return as<I32>(__builtin_shufflevector(halves, halves, 0, 0, 0, 0, 1, 1, 1, 1));
}

// Partial sums are ordinary sums here.
using PartialSum = I32;
inline constexpr std::ptrdiff_t kMaxPartialProducts = kMaxBytes;
PLUMB_INLINE I32 partial_dot_quads(I32 partial, I32 data, I32 weights) {
  return in_register(dot_quads(partial, data, weights));
}
// partial_dot_quads, with the four bytes of lane kLane of `data`, and weights of kBits.
template <int kLane, int kBits>
PLUMB_INLINE I32 dot_quads_by_lane(I32 sum, I32 data, I32 weights) {
#if defined(__ARM_FEATURE_DOTPROD)
  return in_register(vdotq_laneq_s32(sum, as<I8>(weights), as<I8>(data), kLane));
#else
  constexpr int kLow = 2 * kLane;
  constexpr int kHigh = kLow + 1;
  const I16 quad = __builtin_shufflevector(as<I16>(data), as<I16>(data), kLow, kLow, kLow, kLow,
                                           kHigh, kHigh, kHigh, kHigh);
  if constexpr (kBits == 8) return dot_quads(sum, as<I32>(quad), weights);
  // Two products with such small weights always fit in 16 bits.
  I16 products = multiply_wide<Side::low>(as<I8>(quad), as<I8>(weights));
  add_products<Side::high>(products, as<I8>(quad), as<I8>(weights));
  add_neighbours(sum, products);
  return sum;
#endif
}

PLUMB_INLINE I32 finish_partial(I32 partial, std::int16_t factor) { return partial * factor; }

PLUMB_INLINE I32 widen_nibbles(I32 bytes, int half) {
  return as<I32>(as<I8>(as<U8>(bytes) << (4 - 4 * half)) >> 4);
}

}  // namespace plumb::PLUMB_ISA
