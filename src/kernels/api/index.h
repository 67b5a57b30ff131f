// Reads the indices that a model computes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bytes.h"

namespace plumb::inline kernels {

// Element `k` of an array of signed integers that have 2, 4 or 8 bytes each.
inline std::int64_t load_index(const std::byte* indices, std::int32_t index_bytes, std::int32_t k) {
  if (index_bytes == 2) return load<std::int16_t>(indices, k);
  return index_bytes == 4 ? load<std::int32_t>(indices, k) : load<std::int64_t>(indices, k);
}

}  // namespace plumb::inline kernels
