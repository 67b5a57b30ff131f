// The largest graph that a file may hold. Shape::kMaxRank and kMaxBytes bound each tensor.
#pragma once

#include <cstddef>

namespace plumb::formats {

inline constexpr std::size_t kMaxOperators = 100'000;
inline constexpr std::size_t kMaxTensors = 400'000;

}  // namespace plumb::formats
