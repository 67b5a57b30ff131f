#pragma once

#include <cstdint>

#include "kernels/api/kernel.h"

namespace plumb::portable {

struct CopyParams {
  std::int32_t bytes = 0;
};

// Copies a whole tensor.
KernelFunction copy;

}  // namespace plumb::portable
