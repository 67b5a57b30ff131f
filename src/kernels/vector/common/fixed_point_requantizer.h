// Turns 32-bit sums into 8-bit outputs, with TFLite's two roundings. See packing/neon_blocks.h.
#pragma once

#include "kernels/vector/common/packed_block.h"
#include "kernels/vector/common/weight_order.h"
#include "kernels/vector/isa/neon/dot.h"

namespace plumb::PLUMB_ISA {

class Requantizer {
 public:
  explicit Requantizer(const ConvParams& p)
      : twice_offset_(
            splat<I16>(static_cast<std::int16_t>(2 * (p.output_zero_point - p.stored_bounds.min)))),
        span_(splat<U8>(static_cast<std::uint8_t>(p.stored_bounds.max - p.stored_bounds.min))),
        lower_(splat<U8>(static_cast<std::uint8_t>(p.stored_bounds.min))) {}

  // Stores the first `count` channels of each pixel p at place(p). `count` is an int, or a
  // std::integral_constant if the pixels are whole.
  template <Rescaling kRescaling, int kPixels, int kVectors, class Constants, class Place,
            class Count>
  PLUMB_INLINE void store(const I32 (&sums)[kPixels][kVectors], Constants block, const Place& place,
                          Count count) const {
    // Narrow pixels share a pack. Its spare quarters repeat a neighbour, which costs nothing.
    constexpr int kShare = 4 / kVectors;
    constexpr int kPacks = divide_up(kPixels, kShare);
    U8 packs[kPacks];
    PLUMB_UNROLL (index, kPacks) {
      const auto vector = [](int quarter) { return min(quarter % (4 / kShare), kVectors - 1); };
      I32 values[4];
      PLUMB_UNROLL (quarter, 4) {
        values[quarter] =
            sums[min(index * kShare + quarter * kShare / 4, kPixels - 1)][vector(quarter)];
      }
      rescale<kRescaling>(values, [&](int quarter, RescaleField field) {
        return block.template field<I32>(vector(quarter), field);
      });
      packs[index] = pack<kRescaling>(values);
    }
    if (count == kVectors * kLanes) {
      PLUMB_UNROLL (p, kPixels) store_pixel<kVectors>(place(p), packs[p / kShare], p % kShare);
    } else if constexpr (!std::is_empty_v<Count>) {
      // A copy, so that the packs themselves stay in registers.
      std::byte spilled[kPacks * kVectorBytes];
      PLUMB_UNROLL (index, kPacks) store_vector(spilled + index * kVectorBytes, packs[index]);
      for (int p = 0; p < kPixels; ++p) {
        copy_first<kVectorBytes>(place(p), spilled + p * (kVectorBytes / kShare), count);
      }
    }
  }

 private:
  // Leaves twice the output, counted from the zero point and rounded down, in each lane's high
  // half. `two_sided` also serves a rectified block.
  template <Rescaling kRescaling, class Field>
  PLUMB_INLINE static void rescale(I32 (&values)[4], const Field& field) {
    if constexpr (kRescaling == Rescaling::general) {
      PLUMB_UNROLL (i, 4) values[i] = vshlq_s32(values[i], field(i, kNeonLeftShift));
    }
    I32 mantissas[4];
    I32 shifts[4];
    PLUMB_UNROLL (i, 4) mantissas[i] = field(i, kMantissa);
    PLUMB_UNROLL (i, 4) values[i] = multiply_fraction(values[i], mantissas[i]);
    PLUMB_UNROLL (i, 4) shifts[i] = field(i, kNeonHighShift);
    PLUMB_UNROLL (i, 4) {
      if constexpr (kRescaling == Rescaling::general) {
        values[i] += (values[i] >> 31) & (shifts[i] < kNeonHighBits);
      } else if constexpr (kRescaling == Rescaling::two_sided) {
        values[i] = vsraq_n_s32(values[i], values[i], 31);
      }
    }
    PLUMB_UNROLL (i, 4) values[i] = vqshlq_s32(values[i], shifts[i]);
  }

  template <Rescaling kRescaling>
  [[nodiscard]] PLUMB_INLINE U8 pack(const I32 (&values)[4]) const {
    const auto from_lower_bound = [&](int first) {
      const I16 halves = high_halves(values[first], values[first + 1]);
      return kRescaling == Rescaling::rectified ? halves
                                                : as<I16>(vqaddq_s16(halves, twice_offset_));
    };
    const U8 bytes =
        vqrshrun_high_n_s16(vqrshrun_n_s16(from_lower_bound(0), 1), from_lower_bound(2), 1);
    return vminq_u8(bytes, span_) + lower_;
  }

  template <int kVectors>
  PLUMB_INLINE static void store_pixel(std::byte* place, U8 pack, int index) {
    if constexpr (kVectors == 4) store_vector(place, pack);
    if constexpr (kVectors == 2 || kVectors == 3) store_vector(place, as<F64>(pack)[index]);
    if constexpr (kVectors == 3) store_vector(place + 8, as<F32>(pack)[2]);
    if constexpr (kVectors == 1) store_vector(place, as<F32>(pack)[index]);
  }

  I16 twice_offset_;
  U8 span_;
  U8 lower_;
};

}  // namespace plumb::PLUMB_ISA
