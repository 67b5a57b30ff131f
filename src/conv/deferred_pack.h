// Packs while a model runs, for a filter or a bias that is not constant.
#pragma once

#include <cstdint>

#include "kernels/api/conv.h"

namespace plumb::conv {

// Three int32 arrays follow, aligned: multipliers, shifts and the filter's zero points.
struct DeferredPackParams {
  ConvProblem problem;
  std::int32_t array_length = 0;  // The output channels; 0 for floating-point types.
  Target target = Target::portable;
  bool has_bias = false;
  std::uint8_t reserved[2] = {};
};

// From the filter and any bias, writes the parameters of the kernel that the target chooses.
KernelFunction deferred_pack;

}  // namespace plumb::conv
