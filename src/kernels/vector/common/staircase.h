// TFLite's requantization as a staircase, whose thresholds a cheaper formula must keep.
//
// As its sum grows, an 8-bit output climbs a staircase. We call each sum at which it rises a
// *threshold*, and there are at most 255. Any formula that never falls, and has the same
// thresholds, gives the same outputs.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/fixed_point.h"

namespace plumb::inline vector {

// 2^23, from which floats count in ones, and its bits.
inline constexpr std::int32_t kUnitFloatBits = 0x4b000000;
inline constexpr std::int32_t kUnitFloat = 1 << 23;

// `rescale` for a ratio of at most 1, as one division: (sum * mantissa + addend) >> bits. Sums
// below zero take another addend. The *edge* of an output is what sum * mantissa must reach to give
// it.
struct Staircase {
  explicit Staircase(Multiplier multiplier)
      : mantissa(multiplier.mantissa),
        bits(31 - multiplier.shift),
        addend((1 << 30) + (bits > 31 ? unit() / 2 : 0)),
        negative_addend(addend - (bits > 31 ? std::int64_t{1} << 31 : 0)),
        reciprocal(1.0 / std::max<std::int32_t>(multiplier.mantissa, 1)) {}

  [[nodiscard]] std::int64_t unit() const { return std::int64_t{1} << bits; }

  [[nodiscard]] std::int64_t edge(std::int64_t output) const {
    return output * unit() - (output > 0 ? addend : negative_addend);
  }

  // The quotient, rounded up. It is an estimate and a correction, because a 64-bit division would
  // take most of the time that packing a small filter does.
  [[nodiscard]] std::int64_t over_mantissa(std::int64_t dividend) const {
    const auto estimate = static_cast<std::int64_t>(static_cast<double>(dividend) * reciprocal);
    const std::int64_t excess = estimate * mantissa - dividend;
    return estimate + (excess < 0 ? 1 : 0) + (excess < -mantissa ? 1 : 0) -
           (excess >= mantissa ? 1 : 0);
  }

  // The smallest sum that gives this output or more.
  [[nodiscard]] std::int64_t threshold(std::int64_t output) const {
    return over_mantissa(edge(output));
  }

  // How far the next multiple of the mantissa lies above a value.
  [[nodiscard]] std::int64_t overshoot(std::int64_t value) const {
    return over_mantissa(value) * mantissa - value;
  }

  // The overshoot as a fraction of the mantissa, in 32 bits, rounded down. Phases add as their
  // values do, and wrap by themselves.
  [[nodiscard]] std::uint32_t phase(std::int64_t value) const {
    return static_cast<std::uint32_t>(
        static_cast<std::int64_t>(static_cast<double>(overshoot(value)) * reciprocal * 0x1p32));
  }

  // A numerator as a float32 number of outputs.
  [[nodiscard]] float in_outputs(std::int64_t numerator) const {
    return static_cast<float>(numerator) * std::bit_cast<float>(std::uint32_t(127 - bits) << 23);
  }

  std::int64_t mantissa;
  std::int32_t bits;
  std::int64_t addend;
  std::int64_t negative_addend;
  double reciprocal;
};

}  // namespace plumb::inline vector
