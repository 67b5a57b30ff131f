#pragma once

#include <span>

#include "kernels/api/conv.h"

namespace plumb::x86 {

std::span<const ConvKernel> conv_kernels();

// For the sums of a dynamic-range layer; null if the target has no byte dot product. The problem is
// uint8 by int8, but with the output strides of float32. See kernels/api/dynamic_range.h.
const ConvKernel* dynamic_range_kernel(Target target);

}  // namespace plumb::x86
