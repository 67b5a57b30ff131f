#pragma once

#include <algorithm>
#include <cstdint>

#include "plumb/types.h"

namespace plumb {

// Whether two buffers share a byte.
inline bool overlap(ConstBuffer a, ConstBuffer b) {
  const auto a_begin = reinterpret_cast<std::uintptr_t>(a.data());
  const auto b_begin = reinterpret_cast<std::uintptr_t>(b.data());
  return std::max(a_begin, b_begin) < std::min(a_begin + a.size(), b_begin + b.size());
}

}  // namespace plumb
