// Chooses between the two families of kernels that can compute a dense layer.
#pragma once

#include "ops/nn/product.h"

namespace plumb::ops {

// Emits a product that has been checked, as a pointwise convolution where the target runs that
// better.
Status emit_dense(Lowering& lowering, const Product& product);

}  // namespace plumb::ops
