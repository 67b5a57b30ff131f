// Lowers poolings, for the reductions that are made of them too.
#pragma once

#include "ops/framework/arithmetic.h"

namespace plumb::ops {

using PoolRecipe = Recipe<PoolParams>;

// Pools so many images of the node's first input into `output`.
Task& emit_pool(Lowering& lowering, const PoolRecipe& recipe, const PoolParams& params,
                std::int32_t images);

// For any operator that has PoolOptions, and whose first output is the pooled tensor.
Result<PoolParams> describe_pool(const NodeView& view);
Status infer_pool(Inference& inference);

}  // namespace plumb::ops
