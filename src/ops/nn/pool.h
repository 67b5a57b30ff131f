// Lowers poolings, for the reductions that are made of them too.
#pragma once

#include "kernels/api/pool.h"
#include "ops/framework/arithmetic.h"

namespace plumb::ops {

// For float32 or a quantized type.
Kernel max_pool_kernel(const PoolParams& params, Target target);
Kernel average_pool_kernel(const PoolParams& params, Target target);

// Emits a kernel of kernels/api/pool.h from the node's first input to its output.
Task& emit_pool(Lowering& lowering, const Recipe& recipe, const PoolParams& params,
                std::int32_t images);

}  // namespace plumb::ops
