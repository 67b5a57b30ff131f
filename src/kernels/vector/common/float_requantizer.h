// Turns 32-bit sums into 8-bit outputs, on a CPU without TFLite's rounding multiplication.
//
// The shortest formulas are those of lean_rescaling.h, and the next the two float32 multiply-adds
// of float_rescaling.h. The long one follows TFLite's two roundings in integers. All of them count
// outputs from the lower bound, so that the saturating packs which narrow them also clamp them from
// below.
//
// Those short formulas need a fused multiply-add. Without one, the *masked* formula takes their
// place. It rounds in integers too, but SSE cannot shift each lane by its own count. So it clears
// the bits that would be shifted out, and then multiplies by a power of two, which is exact.
#pragma once

#include "kernels/vector/common/packed_block.h"

namespace plumb::PLUMB_ISA {

class Requantizer {
 public:
  static constexpr bool kHasLeanFormulas = kTraits.fuses_multiply_add;

  static constexpr bool is_lean(Rescaling rescaling) {
    return kHasLeanFormulas && (rescaling == Rescaling::lean || rescaling == Rescaling::chained);
  }

  explicit Requantizer(const ConvParams& p)
      : span_(splat<U8>(static_cast<std::uint8_t>(p.stored_bounds.max - p.stored_bounds.min))),
        lower_(splat<U8>(static_cast<std::uint8_t>(p.stored_bounds.min))) {}

  // conv_outputs.h has the contract.
  template <Rescaling kRescaling, int kPixels, int kVectors, class Sum, class Block, class Address,
            class Count>
  PLUMB_INLINE void store(const Sum (&sums)[kPixels][kVectors], Block block, const Address& address,
                          Count count) const {
    // Four vectors of sums narrow to one vector of bytes, which kShare pixels share.
    constexpr int kShare = 4 / kVectors;
    constexpr int kNarrowed = divide_up(kPixels, kShare);
    constexpr int kPixelBytes = kVectorBytes / kShare;
    U8 narrowed[kNarrowed];
    if (kHasLeanFormulas && kRescaling == Rescaling::two_sided &&
        load<Rescaling>(block.bytes) == Rescaling::lean) {
      narrow<Rescaling::lean>(sums, block, narrowed);
    } else {
      narrow<kRescaling>(sums, block, narrowed);
    }
    const auto pixel = [&](int p) {
      return extract<kPixelBytes>(narrowed[p / kShare], p % kShare);
    };
    // If the pixels are adjacent in memory, they go out a whole vector at a time.
    if (kShare > 1 && kPixels % kShare == 0 && count == kPixelBytes &&
        address(kPixels - 1) - address(0) == (kPixels - 1) * kPixelBytes) {
      std::byte* const first = address(0);
      PLUMB_UNROLL (index, kNarrowed) store_vector(first + index * kVectorBytes, narrowed[index]);
    } else if (count == kPixelBytes) {
      PLUMB_UNROLL (p, kPixels) store_part(address(p), pixel(p));
    } else if constexpr (!std::is_empty_v<Count>) {
      PLUMB_UNROLL (p, kPixels) store_first(address(p), pixel(p), count);
    }
  }

  // Returns outputs that are counted from the lower bound, and not yet clamped. From the lean and
  // the chained formula, they are the low half of each lane.
  template <Rescaling kRescaling, class Block>
  PLUMB_INLINE static I32 rescale(I32 sum, Block block, int vector) {
    const auto integers = [&](int field) { return block.template field<I32>(vector, field); };
    const auto floats = [&](int field) { return block.template field<F32>(vector, field); };
    if constexpr (kRescaling == Rescaling::general) {
      const I32 right = max(integers(integer_fields::kRightShift), I32{});
      const U32 shifted = as<U32>(sum) << as<U32>(right - integers(integer_fields::kRightShift));
      const I32 product = multiply_fraction(as<I32>(shifted), integers(integer_fields::kMantissa));
      const auto mask = as<I32>((splat<U32>(1) << as<U32>(right)) - 1);
      const I32 rounded = (product >> right) - ((product & mask) > (mask >> 1) - (product >> 31));
      // Any value past this limit is clamped in the end, and within it the offset cannot overflow.
      constexpr std::int32_t kLimit = 512;
      return min(max(rounded, splat<I32>(-kLimit)), splat<I32>(kLimit)) +
             integers(integer_fields::kOffset);
    } else if constexpr (!kHasLeanFormulas) {
      using namespace masked_fields;
      const I32 product = multiply_fraction(sum, integers(kMantissa));
      I32 rounded = product + integers(kHalf);
      if constexpr (kRescaling == Rescaling::two_sided) rounded += integers(kTiesBelow) > product;
      const auto level = convert<I32>(convert<F32>(rounded & integers(kMask)) * floats(kPower));
      return kRescaling == Rescaling::two_sided ? level + integers(kOffset) : level;
    } else if constexpr (is_lean(kRescaling)) {
      using namespace lean_fields;
      const F32 first = multiply_add(as<F32>(sum), floats(kSlope), floats(kIntercept));
      if constexpr (kRescaling == Rescaling::lean) return as<I32>(first);
      return as<I32>(multiply_add(first, floats(kSecondSlope), floats(kSecondIntercept)));
    } else {
      using namespace float_fields;
      F32 intercept = floats(kIntercept);
      if constexpr (kRescaling == Rescaling::two_sided) {
        intercept = select_below(sum, integers(kZero), floats(kNegativeIntercept), intercept);
      }
      const F32 rest = multiply_add(as<F32>(sum), floats(kSlopeError), intercept);
      return convert<I32>(multiply_add(as<F32>(sum), floats(kSlope), rest)) + integers(kOffset);
    }
  }

  // Clamps four rescaled vectors and gives their stored values, in pack order.
  template <Rescaling kRescaling, class Values = I32>
  [[nodiscard]] PLUMB_INLINE U8 pack(const Values (&values)[4]) const {
    if constexpr (is_lean(kRescaling)) {
      return to_stored(pack_low_halves_u8(values));
    } else {
      return to_stored(pack_u8(pack_i16(values[0], values[1]), pack_i16(values[2], values[3])));
    }
  }

  // The last of that, for outputs that have been narrowed in any order.
  [[nodiscard]] PLUMB_INLINE U8 to_stored(U8 narrowed) const {
    return min(narrowed, span_) + lower_;
  }

 private:
  // A quarter of a narrowed vector that has no sums of its own repeats another, which takes no
  // instruction.
  template <Rescaling kRescaling, int kPixels, int kVectors, int kNarrowed, class Sum, class Block>
  PLUMB_INLINE void narrow(const Sum (&sums)[kPixels][kVectors], Block block,
                           U8 (&narrowed)[kNarrowed]) const {
    constexpr int kShare = 4 / kVectors;
    PLUMB_UNROLL (index, kNarrowed) {
      I32 values[4] = {};
      PLUMB_UNROLL (quarter, 4) {
        const int p = index * kShare + quarter * kShare / 4;
        const int v = quarter % (4 / kShare);
        values[quarter] = p < kPixels && v < kVectors
                              ? rescale<kRescaling>(as<I32>(sums[p][v]), block, v)
                              : values[quarter >= 2 ? quarter - 2 : 0];
      }
      narrowed[index] = from_pack_order(pack<kRescaling>(values));
    }
  }

  U8 span_;
  U8 lower_;
};

}  // namespace plumb::PLUMB_ISA
