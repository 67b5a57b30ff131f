#pragma once

#include "kernels/api/conv.h"
#include "opencl/driver/launch.h"

namespace plumb::opencl {

// For a convolution that kernels/opencl/conv_table.h accepts.
Launch conv_launch(const ConvParams& params);

}  // namespace plumb::opencl
