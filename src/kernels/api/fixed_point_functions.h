// The reciprocals that TFLite's integer kernels use. Qm.n is an int32 with n fractional bits.
#pragma once

#include <cstdint>

#include "core/fixed_point.h"

namespace plumb::inline kernels {

// `reciprocal` starts from 48/17 - 32/17 x, in Q2.29.
inline constexpr std::int32_t kReciprocalOne = 1 << 29;
inline constexpr std::int32_t kReciprocalIntercept = 1515870810;
inline constexpr std::int32_t kReciprocalSlope = -1010580540;

// value * 2^bits, for bits in [0, 31].
constexpr std::int32_t saturating_shift_left(std::int32_t value, std::int32_t bits) {
  return range_of(DType::int32).clamp(std::int64_t{value} << bits);
}

// Like `rescale`, but takes any shift to the right.
constexpr std::int32_t rescale_or_vanish(std::int32_t value, Multiplier multiplier) {
  return multiplier.shift < Multiplier::kMinShift ? 0 : rescale(value, multiplier);
}

// 1 / value, for a value above zero.
Multiplier reciprocal(std::uint32_t value);

// 1 / sqrt(value). Zero counts as one.
Multiplier reciprocal_sqrt(std::int32_t value);

}  // namespace plumb::inline kernels
