#pragma once

#include <span>

#include "kernels/api/conv.h"

namespace plumb::neon {

std::span<const ConvKernel> conv_kernels();

}  // namespace plumb::neon
