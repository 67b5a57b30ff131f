// The inner loop of a matrix product on x86, which broadcasts each step's inputs from memory.
#pragma once

#include "kernels/vector/common/packed_block.h"
#include "kernels/vector/isa/x86/dot.h"

namespace plumb::PLUMB_ISA {

// `offsets` lists where each of `steps` steps lies in a window. With an Operand of 64 bits, two
// steps are taken at once. `ahead` moves on by a cache line a step, and is prefetched.
template <class Math, class Operand, class Sum, int kPixels, int kVectors>
PLUMB_INLINE void add_broadcast_products(Sum (&sums)[kPixels][kVectors],
                                         const std::byte* const (&windows)[kPixels],
                                         const std::byte* packed, const std::byte* offsets,
                                         std::ptrdiff_t steps, std::uintptr_t& ahead) {
  using Constants = Block<Math::kScheme, kVectors>;
  const std::byte* const end = offsets + steps * 4;
  do {
    const std::ptrdiff_t offset = load<std::int32_t>(offsets);
    Sum weights[kVectors];
    PLUMB_UNROLL (v, kVectors) weights[v] = Math::template weights<Constants>(packed, v);
    PLUMB_UNROLL (p, kPixels) {
      const auto data = as<Sum>(splat<Vector<Operand>>(load<Operand>(windows[p] + offset)));
      PLUMB_UNROLL (v, kVectors) sums[p][v] = Math::accumulate(sums[p][v], data, weights[v]);
    }
    if constexpr (kVectors > 2 && kPixels > 1) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the constants.
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
      ahead += kCacheLine;
    }
    packed += Constants::kStepBytes;
    offsets += 4 * sizeof(Operand) / sizeof(LaneOf<Sum>);
  } while (offsets != end);
}

// Lane i is the sum of lanes 2i and 2i + 1, counted across both vectors.
template <class Sum>
PLUMB_INLINE Sum add_neighbours(Sum low, Sum high) {
  using Wrapping = std::conditional_t<std::is_same_v<Sum, I32>, U32, Sum>;
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) __attribute__((always_inline)) {
    return as<Sum>(as<Wrapping>(__builtin_shufflevector(low, high, 2 * kLane...)) +
                   as<Wrapping>(__builtin_shufflevector(low, high, (2 * kLane + 1)...)));
  }
  (std::make_integer_sequence<int, kLanes>());
}

// Sets the sums of a folded block. See packing/gemm_plan.h.
template <class Math, class Sum, int kPixels, int kVectors>
PLUMB_INLINE void sum_folded(Sum (&sums)[kPixels][kVectors],
                             const std::byte* const (&windows)[kPixels],
                             Block<Math::kScheme, kVectors> block, const std::byte* offsets,
                             std::ptrdiff_t steps, std::uintptr_t& ahead) {
  constexpr int kHalves = 2 * kVectors - 1;
  Sum halves[kPixels][kHalves] = {};
  PLUMB_UNROLL (p, kPixels) {
    PLUMB_UNROLL (v, kHalves) {
      // The even lanes start as the block says, and the odd ones at zero.
      const auto starts = load_vector<Vector<std::uint32_t, kVectorBytes / 2>>(
          block.field_bytes(v / 2, kStart) + v % 2 * kVectorBytes / 2);
      halves[p][v] = as<Sum>(convert<U64>(starts));
    }
  }
  add_broadcast_products<Math, std::int64_t>(halves, windows, block.first_step(), offsets, steps,
                                             ahead);
  PLUMB_UNROLL (p, kPixels) {
    PLUMB_UNROLL (v, kHalves) halves[p][v] = in_register(halves[p][v]);
  }
  PLUMB_UNROLL (p, kPixels) {
    PLUMB_UNROLL (v, kVectors) {
      sums[p][v] = add_neighbours(halves[p][2 * v], halves[p][std::min(2 * v + 1, kHalves - 1)]);
    }
  }
}

}  // namespace plumb::PLUMB_ISA
