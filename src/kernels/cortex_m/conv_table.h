// The int8 convolutions for the DSP extension and for Helium, as rows of the kernel table.
#pragma once

#include "kernels/api/conv.h"

namespace plumb::cortex_m {

std::span<const ConvKernel> conv_kernels();

}  // namespace plumb::cortex_m
