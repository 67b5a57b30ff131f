// Pooling, with PoolParams. Padding takes no part in a result.
#pragma once

#include "kernels/api/pool.h"

namespace plumb::reference {

KernelFunction average_pool_float;
KernelFunction average_pool_quantized;
KernelFunction max_pool_float;
KernelFunction max_pool_quantized;

}  // namespace plumb::reference
