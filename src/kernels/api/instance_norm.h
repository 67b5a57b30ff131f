// What the kernel of INSTANCE_NORM is told.
#pragma once

#include <cstdint>

#include "kernels/api/number.h"

namespace plumb::inline kernels {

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

}  // namespace plumb::inline kernels
