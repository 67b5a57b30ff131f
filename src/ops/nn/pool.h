// Lowers poolings, for the reductions that are made of them too.
#pragma once

#include "ops/framework/arithmetic.h"

namespace plumb::ops {

using PoolRecipe = Recipe<PoolParams>;

// Pools so many images of the node's first input into `output`.
Task& emit_pool(Lowering& lowering, const PoolRecipe& recipe, const PoolParams& params,
                std::int32_t images);

}  // namespace plumb::ops
