// Whether a tensor agrees with the reference's.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/values.h"

namespace plumb::analysis {

// Floats may differ by this share of the largest expected magnitude, or of 1 if that is more.
inline constexpr double kFloatTolerance = 1e-4;

struct Difference {
  std::int64_t count = 0;  // Of the elements that disagree.
  std::int64_t first = 0;  // The first one's index in memory order, and its two values.
  double got = 0;
  double expected = 0;
};

// Integers must be equal. A NaN or an infinity agrees only with its like.
std::optional<Difference> compare(DType type, const runtime::Bytes& got,
                                  const runtime::Bytes& expected);

}  // namespace plumb::analysis
