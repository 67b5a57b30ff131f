#pragma once

#include <span>

#include "kernels/api/conv.h"

// Entry points beside those of simd/conv.h.
namespace plumb::neon_i8mm {
KernelFunction conv_dot;
}
namespace plumb::neon_dot {
KernelFunction depthwise_listed_bytes;
}

namespace plumb::neon {

KernelFunction depthwise_listed_bytes;
KernelFunction depthwise_listed_q8;
KernelFunction conv_dot;  // Builds the dot product from three instructions.

std::span<const ConvKernel> conv_kernels();

}  // namespace plumb::neon
