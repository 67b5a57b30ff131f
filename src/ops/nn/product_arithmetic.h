// What the types and scales of a product's tensors say about its kernel.
#pragma once

#include "kernels/api/matmul.h"
#include "ops/movement/packed_matrix.h"
#include "ops/nn/product.h"

namespace plumb::ops {

// For a product that has been checked.
MatmulKind kind_of(const NodeView& view, const Product& product);

// Whether integer sums become a quantized output, and are not stored as they are.
inline bool requantizes(const NodeView& view, const Product& product) {
  return is_quantized(view.tensor(product.output.tensor).type);
}

}  // namespace plumb::ops
