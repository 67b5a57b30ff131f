// Whether a tensor agrees with the reference's.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/values.h"

namespace plumb::analysis {

// A float layer may differ from the reference by this share of the largest expected magnitude, or
// of 1 if that is more. A dynamic-range layer has more room, because a target may multiply its
// input as floats where the reference rounds it to 8 bits.
inline constexpr double kFloatTolerance = 1e-4;
inline constexpr double kDynamicRangeTolerance = 2e-2;

struct Difference {
  std::int64_t count = 0;  // Of the elements that disagree.
  std::int64_t first = 0;  // The first one's index in memory order, and its two values.
  double got = 0;
  double expected = 0;
};

// Integers must be equal. A NaN or an infinity agrees only with its like. Both have one size.
std::optional<Difference> compare(DType type, ConstBuffer got, ConstBuffer expected,
                                  double tolerance = kFloatTolerance);

// The largest difference between stored values, in the unit of the tolerances. It is infinite if a
// NaN or an infinity meets anything but its like.
double relative_error(DType type, ConstBuffer got, ConstBuffer expected);

}  // namespace plumb::analysis
