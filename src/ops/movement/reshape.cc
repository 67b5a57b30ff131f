// RESHAPE, SQUEEZE, EXPAND_DIMS and DENSIFY, which are views of their input. Also SHAPE, RANK and
// BROADCAST_ARGS, whose results are known when compiling.
#include <algorithm>
#include <utility>

#include "ops/elementwise/broadcast.h"
#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// A vector in the second input overrides the option, in which old converters wrote a scalar as {0}.
Result<std::vector<std::int64_t>> requested_dims(const NodeView& view) {
  if (view.has_input(1) && view.input(1).shape.rank() == 1) {
    return view.constant_integers(1, "new shape");
  }
  const std::vector<std::int32_t>& dims = view.options<ReshapeOptions>().shape;
  if (dims == std::vector<std::int32_t>{0}) return std::vector<std::int64_t>{};
  return std::vector<std::int64_t>(dims.begin(), dims.end());
}

std::int64_t product_without_zeros(const Shape& shape) {
  std::int64_t product = 1;
  for (const std::int32_t dim : shape) product = capped_product(product, std::max(dim, 1));
  return product;
}

Status infer_reshape(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  PLUMB_TRY_VALUE(dims, requested_dims(inference));
  if (std::ranges::count(dims, -1) > 1) return invalid("its new shape has more than one -1");
  const auto stretched = static_cast<int>(std::ranges::find(dims, -1) - dims.begin());
  std::ranges::replace(dims, -1, 1);
  PLUMB_TRY_VALUE(shape, checked_shape(dims));

  const Shape& input = inference.input().shape;
  Shape filled = shape;
  if (stretched < shape.rank()) {
    const bool empties = input.elements() == 0 && shape.elements() != 0;
    const std::int64_t rest = product_without_zeros(input) / product_without_zeros(shape);
    filled[stretched] = empties ? 0 : static_cast<std::int32_t>(rest);
    shape[stretched] = -1;
  }
  if (filled.elements() != input.elements()) {
    return invalid("the ", input.elements(), " elements of its input of shape ", input,
                   " do not fit the new shape ", shape);
  }
  inference.set_output_shape(filled);
  return {};
}

Status infer_squeeze(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  const Shape& input = inference.input().shape;
  const std::vector<std::int32_t>& axes = inference.options<SqueezeOptions>().axes;
  std::vector<bool> is_named(input.rank(), axes.empty());
  for (const std::int32_t named : axes) {
    PLUMB_TRY_VALUE(axis, checked_axis(named, input.rank()));
    if (input[axis] != 1) return invalid("axis ", axis, " of its input ", input, " is not 1");
    is_named[axis] = true;
  }
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!is_named[axis] || input[axis] != 1) shape.push_back(input[axis]);
  }
  inference.set_output_shape(shape);
  return {};
}

Status infer_expand_dims(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  std::vector<std::int64_t> dims = dims_of(inference.input().shape);
  PLUMB_TRY_VALUE(axis, constant_axis(inference, 1, inference.input().shape.rank() + 1));
  dims.insert(dims.begin() + axis, 1);
  return set_checked_shape(inference, dims);
}

// A sparse constant is made dense when the file is read, which leaves nothing for this to do.
Status infer_densify(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  inference.set_output_shape(inference.input().shape);
  return {};
}

Status lower_view(Lowering& lowering) {
  lowering.alias(lowering.node().outputs[0], lowering.node().inputs[0]);
  return {};
}

Status infer_shape(Inference& inference) {
  PLUMB_TRY(infer_index_type(inference));
  inference.set_output_shape({inference.input().shape.rank()});
  return {};
}

// Makes the node's int32 or int64 output a constant that holds the dimensions of `shape`.
void emit_dims(Lowering& lowering, const Shape& shape) {
  Tensor dims = {.type = lowering.output().type, .shape = lowering.output().shape};
  std::vector<std::byte> bytes(dims.bytes());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    dims.type == DType::int32 ? store(bytes.data(), axis, shape[axis])
                              : store<std::int64_t>(bytes.data(), axis, shape[axis]);
  }
  dims.data = share(std::move(bytes));
  lowering.alias(lowering.node().outputs[0], lowering.add_tensor(std::move(dims)));
}

Status lower_shape(Lowering& lowering) {
  emit_dims(lowering, lowering.input().shape);
  return {};
}

Status infer_rank(Inference& inference) {
  inference.set_output_type(DType::int32, 0);
  inference.set_output_shape({});
  return {};
}

Status lower_rank(Lowering& lowering) {
  emit_dims(lowering, {lowering.input().shape.rank()});
  return {};
}

// The shape to which the two that the inputs hold broadcast.
Result<Shape> broadcast_of_arguments(const NodeView& view) {
  Shape shapes[2];
  for (std::size_t k = 0; k < 2; ++k) {
    PLUMB_TRY(check_rank(view.input(k), "shape", 1));
    PLUMB_TRY_VALUE(dims, view.constant_integers(k, "shape"));
    PLUMB_TRY_VALUE(shape, checked_shape(dims));
    shapes[k] = shape;
  }
  return broadcast_shape(shapes[0], shapes[1]);
}

Status infer_broadcast_args(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::int32, DType::int64}));
  PLUMB_TRY(check_input_types_agree(inference));
  PLUMB_TRY(check_plain_integers(inference, 2, /*is_linear=*/false));
  PLUMB_TRY_VALUE(shape, broadcast_of_arguments(inference));
  inference.set_output_shape({shape.rank()});
  return {};
}

Status lower_broadcast_args(Lowering& lowering) {
  PLUMB_TRY_VALUE(shape, broadcast_of_arguments(lowering));
  emit_dims(lowering, shape);
  return {};
}

}  // namespace

std::span<const OpDefinition> reshape_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::broadcast_args,
       .arity = {2, 2},
       .compute = {infer_broadcast_args, lower_broadcast_args}},
      {.op = Op::densify,
       .traits = kKeepsValues,
       .portability = {.tflite_lacks = {DType::uint8, DType::int16, DType::int32, DType::int64,
                                        DType::boolean, DType::complex64}},
       .compute = {infer_densify, lower_view}},
      {.op = Op::expand_dims,
       .arity = {2, 2},
       .traits = kKeepsValues,
       .compute = {infer_expand_dims, lower_view}},
      {.op = Op::rank, .traits = {.reads_only_shape = true}, .compute = {infer_rank, lower_rank}},
      {.op = Op::reshape,
       .arity = {1, 2},
       .options = ReshapeOptions(),
       .traits = kKeepsValues,
       .compute = {infer_reshape, lower_view}},
      {.op = Op::shape,
       .options = IndexOptions(),
       .traits = {.reads_only_shape = true},
       .compute = {infer_shape, lower_shape}},
      {.op = Op::squeeze,
       .options = SqueezeOptions(),
       .traits = kKeepsValues,
       .compute = {infer_squeeze, lower_view}},
  };
  return kOps;
}

}  // namespace plumb::ops
