// NumPy's broadcasting, for two operands.
#pragma once

#include <vector>

#include "kernels/api/binary.h"
#include "kernels/api/domain.h"
#include "ops/framework/operator.h"

namespace plumb::ops {

Result<Shape> broadcast_shape(const Shape& a, const Shape& b);

struct BroadcastLayout {
  Broadcast broadcast = {};
  Domain domain = {};
};

// For shapes that broadcast to one that is not empty.
BroadcastLayout lay_out_broadcast(const Shape& a, const Shape& b, DType type, DType output_type);

// Emits a kernel of kernels/api/binary.h. Its operands have the types and shapes of the node's
// first two inputs and of its output.
void emit_broadcast(Lowering& lowering, const BinaryRecipe& recipe, std::vector<TensorId> inputs,
                    TensorId output);

// Fails if the node's first two inputs differ in type.
Status check_input_types_agree(const NodeView& view);

}  // namespace plumb::ops
