// Copies slices that indices from data choose.
#pragma once

#include <cstdint>

#include "kernels/api/kernel.h"
#include "plumb/types.h"

namespace plumb::reference {

// output[row][column] = input[row][indices[row / rows_per_batch][column]], where an index has
// `depth` components, each below its limit, and selects a slice.
struct GatherParams {
  std::int32_t rows_per_batch = 1;
  std::int32_t columns = 1;
  std::int32_t slice_bytes = 0;
  std::int32_t index_bytes = 4;  // Of a component: 2, 4 or 8.
  std::int32_t depth = 1;
  std::int32_t limits[Shape::kMaxRank] = {};
};

KernelFunction gather;

}  // namespace plumb::reference
