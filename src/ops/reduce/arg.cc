// ARG_MAX and ARG_MIN.

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/framework/row_layout.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

Status infer_arg(Inference& inference) {
  const Tensor& input = inference.input();
  if (input.type == DType::float16 || input.type == DType::complex64)
    return unsupported("it does not take ", input.type);
  if (input.quant.per_channel()) return unsupported("its input is quantized per channel");
  PLUMB_TRY(infer_index_type(inference));
  PLUMB_TRY_VALUE(axis, constant_axis(inference, 1, input.shape.rank()));
  if (input.shape[axis] == 0) return invalid("axis ", axis, " of its input is empty");
  std::vector<std::int64_t> dims = dims_of(input.shape);
  dims.erase(dims.begin() + axis);
  return set_checked_shape(inference, dims);
}

Status lower_arg(Lowering& lowering) {
  const Shape shape = lowering.input().shape;
  PLUMB_TRY_VALUE(axis, constant_axis(lowering, 1, shape.rank()));
  const Node& node = lowering.node();
  const RowLayout layout =
      axis == shape.rank() - 1 ? choose_rows(lowering, node.inputs[0], shape[axis]) : RowLayout();
  const ArgParams p = {
      layout.rows,           product_of(shape, 0, axis) / layout.images / layout.rows,
      shape[axis],           product_of(shape, axis + 1, shape.rank()),
      lowering.input().type, lowering.output().type,
      node.op == Op::arg_min};
  Task& task = lowering.emit(table::arg_extreme, p, {node.inputs[0]}, node.outputs);
  task.domain = split_domain({layout.images, p.rows, p.columns}, Domain::Axis::rows, kCacheLine);
  if (layout.can_stream()) task.row_windows = {layout.same_rows()};
  return {};
}

}  // namespace

std::span<const OpDefinition> arg_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::arg_max,
       .arity = {2, 2},
       .options = IndexOptions(),
       .traits = {.meaning = Meaning::indices},
       .portability = {.tflite_lacks = {int16, int64}},
       .compute = {infer_arg, lower_arg}},
      {.op = Op::arg_min,
       .arity = {2, 2},
       .options = IndexOptions(),
       .traits = {.meaning = Meaning::indices},
       .portability = {.tflite_lacks = {int16, int64}},
       .compute = {infer_arg, lower_arg}},
  };
  return kOps;
}

}  // namespace plumb::ops
