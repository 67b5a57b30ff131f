// The definition of convolution, for every type and geometry.
#pragma once

#include "kernels/api/conv.h"

namespace plumb::reference {

KernelFunction conv;

std::span<const ConvKernel> conv_kernels();

}  // namespace plumb::reference
