// CUMSUM and TOPK_V2, which walk along one axis and give several values for it.

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

Status infer_cumsum(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32, DType::int32, DType::int64}));
  PLUMB_TRY(check_plain_integers(inference, 1, /*is_linear=*/true));
  PLUMB_TRY(constant_axis(inference, 1, inference.input().shape.rank()));
  inference.set_output_shape(inference.input().shape);
  return {};
}

Status lower_cumsum(Lowering& lowering) {
  const Shape& shape = lowering.input().shape;
  PLUMB_TRY_VALUE(axis, constant_axis(lowering, 1, shape.rank()));
  const auto& options = lowering.options<CumsumOptions>();
  const CumsumParams p = {shape[axis], product_of(shape, axis + 1, shape.rank()),
                          lowering.input().type, options.exclusive, options.reverse};
  const Node& node = lowering.node();
  lowering.emit(table::cumulative_sum, p, {node.inputs[0]}, node.outputs).domain =
      split_outermost({.rows = product_of(shape, 0, axis), .blocks = p.inner}, kElementGranule);
  return {};
}

// Alone among the operators' counts, this one may be int16.
Result<std::int64_t> top_count(const NodeView& view) {
  const Tensor& count = view.input(1);
  if (count.type == DType::int16 && count.is_constant() && count.shape.elements() == 1) {
    return std::int64_t{load<std::int16_t>(count.data.bytes.data())};
  }
  if (!count.is_constant()) {
    return unsupported("its k must be constant, not computed from the model's inputs");
  }
  PLUMB_TRY_VALUE(values, counted_integers(view, 1, "k", 1));
  return values[0];
}

Status infer_top_k(Inference& inference) {
  using enum DType;
  PLUMB_TRY(check_same_type(inference, {float32, int8, uint8, int16, int32, int64}));
  if (inference.input().quant.per_channel()) {
    return unsupported("its input is quantized per channel");
  }
  Shape shape = inference.input().shape;
  if (shape.rank() == 0) return invalid("its input is a scalar");
  std::int32_t& length = shape[shape.rank() - 1];
  PLUMB_TRY_VALUE(count, top_count(inference));
  if (count < 0 || count > length) {
    return invalid("its k is ", count, ", but its rows have ", length, " values");
  }
  const DType index_type = inference.output(1).type;
  if (index_type != int16 && index_type != int32) {
    return invalid("its indices must be int16 or int32, not ", index_type);
  }
  if (!range_of(index_type).contains(length - 1)) {
    return invalid("its ", index_type, " indices cannot number ", length, " values");
  }
  length = static_cast<std::int32_t>(count);
  inference.set_output_shape(shape, 0);
  inference.set_output_shape(shape, 1);
  inference.set_output_type(index_type, 1);
  return {};
}

Status lower_top_k(Lowering& lowering) {
  const Shape& shape = lowering.input().shape;
  const int last = shape.rank() - 1;
  const TopKParams p = {shape[last], lowering.output().shape[last], lowering.input().type,
                        lowering.output(1).type};
  const Node& node = lowering.node();
  Task& task = lowering.emit(table::top_k, p, {node.inputs[0]}, node.outputs);
  task.domain = {.rows = product_of(shape, 0, last)};
  return {};
}

}  // namespace

std::span<const OpDefinition> sequence_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::cumsum,
       .arity = {2, 2},
       .options = CumsumOptions(),
       .traits = {.inexact_in_float = true},
       .compute = {infer_cumsum, lower_cumsum}},
      {.op = Op::topk_v2,
       .arity = {2, 2, 2},
       .traits = {.ranks_floats = true, .requantize = Requantize::outputs},
       .compute = {infer_top_k, lower_top_k}},
  };
  return kOps;
}

}  // namespace plumb::ops
