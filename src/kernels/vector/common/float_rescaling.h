// TFLite's requantization in two float32 multiply-adds, where that is provably the same.
//
// An output is a step function of the sum, with at most 255 steps. The kernel starts each sum so
// that, wherever a step lies, its bits are a float32 x between 2^23 and 2^24, and computes
//
//     output = trunc(x * slope + (x * slope_error + intercept)) + offset
//
// The two slopes hold all 31 bits of the multiplier. Every step falls in one binade of the outer
// result, so its rounding moves them all alike, and the intercept moves them back. That leaves an
// error of about 2^-21 of a sum, and the packer checks that no step lies as close as that to a
// whole sum. Beyond the outer steps the formula only has to be monotonic.
#pragma once

#include <cstdint>
#include <optional>

#include "core/fixed_point.h"

namespace plumb {

// The bits of 2^23, from which floats count in ones.
inline constexpr std::int32_t kUnitFloatBits = 0x4b000000;
inline constexpr std::int32_t kUnitFloat = 1 << 23;

struct FloatRescaling {
  std::int64_t origin = 0;  // x is this plus the sum.
  float slope = 0;
  float slope_error = 0;
  float intercept = 0;
  float negative_intercept = 0;  // Takes its place for a sum below zero, as ties go away from zero.
  std::int32_t offset = 0;       // Outputs are counted from the lower bound.
};

// Equals `bounds.clamp(rescale(sum, multiplier))` for every one of `sums`, once it is clamped too.
// Fails for a ratio above 1, for steps that span over 2^22 sums, and once in millions otherwise.
std::optional<FloatRescaling> find_float_rescaling(Multiplier multiplier, IntegerRange sums,
                                                   IntegerRange bounds);

}  // namespace plumb
