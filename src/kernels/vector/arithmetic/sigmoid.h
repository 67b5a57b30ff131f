// The logistic function and tanh of each lane, in float32 and in int16.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/api/logistic_knots.h"
#include "kernels/api/unary.h"
#include "kernels/vector/arithmetic/exponential.h"
#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {

PLUMB_INLINE F32 logistic_lanes(F32 x) {
  const F32 small = Exponential(-magnitude_of(x)).value();
  return (x < 0 ? small : splat<F32>(1)) / (1 + small);
}

PLUMB_INLINE F32 tanh_lanes(F32 x) {
  const F32 less_one = Exponential(-2 * magnitude_of(x)).less_one();
  return with_sign_of(magnitude_of(less_one / (less_one + 2)), x);
}

// Each knot in the upper half of a word, and in the lower the rise from it to the next. So one
// gather gives a lane its whole line.
inline constexpr auto kLogisticLines = [] {
  std::array<std::uint32_t, 256> lines = {};
  for (int k = 0; k < 255; ++k) {
    lines[k] = std::uint32_t{kLogisticKnots[k]} << 16 | (kLogisticKnots[k + 1] - kLogisticKnots[k]);
  }
  return lines;
}();

// The reference's logistic_q15 and tanh_q15, of an int16 in each lane. The constants must fit in a
// word, as SigmoidConstants says.
class SigmoidLanes {
 public:
  PLUMB_INLINE explicit SigmoidLanes(SigmoidConstants constants)
      : multiplier_(constants.multiplier),
        half_(1 << constants.shift >> 1),
        shift_(constants.shift) {}

  [[nodiscard]] PLUMB_INLINE I32 logistic(I32 x) const {
    return 16384 + from_middle<9, 65534, 10>(x);
  }
  [[nodiscard]] PLUMB_INLINE I32 tanh(I32 x) const { return from_middle<8, 65535, 8>(x); }

 private:
  // How far the curve lies from one half, without its last kDroppedBits. Knots are 2^kBits apart,
  // and past the last the curve is kCeiling.
  template <int kBits, std::int32_t kCeiling, int kDroppedBits>
  [[nodiscard]] PLUMB_INLINE I32 from_middle(I32 values) const {
    const I32 x = (values * multiplier_ + half_) >> shift_;
    const I32 magnitude = x < 0 ? -x : x;
    const I32 knot = min(magnitude >> kBits, splat<I32>(255));
    const I32 line = gather_words(reinterpret_cast<const std::byte*>(&kLogisticLines), knot);
    const I32 start = knot == 255 ? splat<I32>(kCeiling) : as<I32>(as<U32>(line) >> 16);
    const I32 height =
        ((start - 32768) << kBits) + multiply_small(line & 0xffff, magnitude & ((1 << kBits) - 1));
    const I32 rounded = (height + (1 << (kDroppedBits - 1))) >> kDroppedBits;
    return x < 0 ? -rounded : rounded;
  }

  std::int32_t multiplier_;
  std::int32_t half_;
  std::int32_t shift_;
};

}  // namespace plumb::PLUMB_ISA
