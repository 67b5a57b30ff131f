// Works out what SLICE and STRIDED_SLICE select along each axis.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/api/slice.h"
#include "ops/framework/operator.h"

namespace plumb::ops {

struct SlicedAxis {
  Subscript subscript = {};
  std::int32_t bound = 0;  // The position of its begin and its end in the node's inputs.
  // Where the bounds come from data, only the count is the real one.
  Positions positions = {};
};

struct Slicing {
  std::vector<SlicedAxis> axes = {};    // For each axis of the input.
  std::vector<std::int64_t> dims = {};  // Of the output.
};

Result<Slicing> describe_slice(const NodeView& view);
Result<Slicing> describe_strided_slice(const NodeView& view);

// Whether the node's begins, or its ends or sizes, are known only when it runs.
bool has_dynamic_bounds(const NodeView& view);

}  // namespace plumb::ops
