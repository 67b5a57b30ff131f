// Circle's ROPE, the rotary embedding of positions. It takes the two halves of each row of its
// input for the coordinates of points, and turns those by angles whose sines and cosines it is
// given:
//
//     output = {first, second} * cosines + {-second, first} * sines
#include <vector>

#include "ops/elementwise/broadcast.h"
#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"
#include "ops/movement/region.h"

namespace plumb::ops {
namespace {

Status infer_rope(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32}));
  const Shape& shape = inference.input().shape;
  if (shape.rank() == 0 || shape[shape.rank() - 1] % 2 != 0) {
    return invalid("the rows of its input of shape ", shape, " do not have two halves");
  }
  for (const std::size_t position : {1, 2}) {
    PLUMB_TRY(check_moved_type(inference, position));
    const Shape& table = inference.input(position).shape;
    PLUMB_TRY_VALUE(both, broadcast_shape(shape, table));
    if (both != shape)
      return invalid("its table of shape ", table, " is larger than its input of shape ", shape);
  }
  inference.set_output_shape(shape);
  return {};
}

Status lower_rope(Lowering& lowering) {
  const Node& node = lowering.node();
  const Shape shape = lowering.input().shape;
  const std::int32_t half = shape[shape.rank() - 1] / 2;
  Region halves = Region::dense({product_of(shape, 0, shape.rank() - 1), 2, half});
  halves.narrow(1, 1, 2, -1);
  const TensorId swapped = add_temporary(lowering, lowering.input(), shape);
  emit_selection(lowering, 0, halves, swapped);

  std::vector<float> signs(half, -1);
  signs.insert(signs.end(), half, 1);
  const auto apply = [&](Op op, TensorId a, TensorId b) {
    return lowering.emit_node({.op = op, .inputs = {a, b}});
  };
  PLUMB_TRY_VALUE(
      sines, apply(Op::mul, node.inputs[1], add_vector<float>(lowering, DType::float32, signs)));
  PLUMB_TRY_VALUE(across, apply(Op::mul, swapped, sines));
  PLUMB_TRY_VALUE(along, apply(Op::mul, node.inputs[0], node.inputs[2]));
  PLUMB_TRY_VALUE(turned, apply(Op::add, along, across));
  lowering.alias(node.outputs[0], turned);
  return {};
}

}  // namespace

std::span<const OpDefinition> rope_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::rope,
       .arity = {3, 3},
       .portability = {.origin = Origin::circle},
       .compute = {infer_rope, lower_rope}},
  };
  return kOps;
}

}  // namespace plumb::ops
