#pragma once

#include <cstdint>

#include "kernels/api/unary.h"

namespace plumb::reference {

// Of each item; see kernels/api/unary.h.
KernelFunction l2_normalize_float;  // No constants.
KernelFunction l2_normalize_8bit;   // The input's zero point, as an int32.

// Strides are in elements. A tile's blocks are channels.
struct InstanceNormParams {
  std::int32_t channels = 1;
  std::int32_t positions = 1;
  std::int32_t channel_stride = 1;
  std::int32_t position_stride = 1;
  std::int32_t gamma_stride = 1;  // Zero if all channels share one value.
  std::int32_t beta_stride = 1;
  float epsilon = 0;
  RealRange bounds = {};
};

// Its inputs are the data, gamma and beta, all float32.
KernelFunction instance_norm;

}  // namespace plumb::reference
