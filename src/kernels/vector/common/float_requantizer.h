// Turns 32-bit sums into 8-bit outputs, with TFLite's two roundings. See packing/float_rescaling.h.
#pragma once

#include "kernels/vector/common/packed_block.h"
#include "kernels/vector/isa/x86/dot.h"

namespace plumb::PLUMB_ISA {

class Requantizer {
 public:
  explicit Requantizer(const ConvParams& p)
      : span_(splat<U8>(static_cast<std::uint8_t>(p.stored_bounds.max - p.stored_bounds.min))),
        lower_(splat<U8>(static_cast<std::uint8_t>(p.stored_bounds.min))) {}

  // Stores the first `count` channels of each pixel p at place(p). `count` is an int, or a
  // std::integral_constant if the pixels are whole. Places ascend, unless the last is not above the
  // first.
  template <Rescaling kRescaling, int kPixels, int kVectors, class Sum, class Constants,
            class Place, class Count>
  PLUMB_INLINE void store(const Sum (&sums)[kPixels][kVectors], Constants block, const Place& place,
                          Count count) const {
    // Narrow pixels share a pack. Its spare quarters repeat a neighbour, which costs nothing.
    constexpr int kShare = 4 / kVectors;
    constexpr int kPacks = divide_up(kPixels, kShare);
    constexpr int kPixelBytes = kVectorBytes / kShare;
    U8 packs[kPacks];
    PLUMB_UNROLL (index, kPacks) {
      I32 values[4] = {};
      PLUMB_UNROLL (quarter, 4) {
        const int p = index * kShare + quarter * kShare / 4;
        const int v = quarter % (4 / kShare);
        values[quarter] = p < kPixels && v < kVectors
                              ? rescale<kRescaling>(as<I32>(sums[p][v]), block, v)
                              : values[quarter >= 2 ? quarter - 2 : 0];
      }
      packs[index] = from_pack_order(pack(values));
    }
    const auto pixel = [&](int p) { return extract<kPixelBytes>(packs[p / kShare], p % kShare); };
    if (kShare > 1 && kPixels % kShare == 0 && count == kPixelBytes &&
        place(kPixels - 1) - place(0) == (kPixels - 1) * kPixelBytes) {
      std::byte* const first = place(0);
      PLUMB_UNROLL (index, kPacks) store_vector(first + index * kVectorBytes, packs[index]);
    } else if (count == kPixelBytes) {
      PLUMB_UNROLL (p, kPixels) store_part(place(p), pixel(p));
    } else if constexpr (!std::is_empty_v<Count>) {
      PLUMB_UNROLL (p, kPixels) store_first(place(p), pixel(p), count);
    }
  }

  // Outputs counted from the lower bound, and not yet clamped. `two_sided` also serves a rectified
  // block.
  template <Rescaling kRescaling, class Constants>
  PLUMB_INLINE static I32 rescale(I32 sum, Constants block, int vector) {
    const auto integers = [&](RescaleField field) {
      return block.template field<I32>(vector, field);
    };
    const auto floats = [&](RescaleField field) {
      return block.template field<F32>(vector, field);
    };
    if constexpr (kRescaling == Rescaling::general) {
      const I32 right = max(integers(kRightShift), I32{});
      const U32 shifted = as<U32>(sum) << as<U32>(right - integers(kRightShift));
      const I32 product = multiply_fraction(as<I32>(shifted), integers(kMantissa));
      const auto mask = as<I32>((splat<U32>(1) << as<U32>(right)) - 1);
      const I32 steps = (product >> right) - ((product & mask) > (mask >> 1) - (product >> 31));
      return min(max(steps, splat<I32>(-512)), splat<I32>(512)) + integers(kOffset);
    } else {
      F32 intercept = floats(kIntercept);
      if constexpr (kRescaling == Rescaling::two_sided) {
        intercept = select_below(sum, integers(kPivot), floats(kNegativeIntercept), intercept);
      }
      const F32 rest = multiply_add(as<F32>(sum), floats(kSlopeError), intercept);
      return convert<I32>(multiply_add(as<F32>(sum), floats(kSlope), rest)) + integers(kOffset);
    }
  }

  // The stored values of four rescaled vectors, in pack order.
  [[nodiscard]] PLUMB_INLINE U8 pack(const I32 (&values)[4]) const {
    const U8 bytes = pack_u8(pack_i16(values[0], values[1]), pack_i16(values[2], values[3]));
    return min(bytes, span_) + lower_;
  }

 private:
  U8 span_;
  U8 lower_;
};

}  // namespace plumb::PLUMB_ISA
