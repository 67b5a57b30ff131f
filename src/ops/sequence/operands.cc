#include "ops/sequence/operands.h"

#include "ops/framework/arithmetic.h"
#include "ops/framework/bias_scale.h"

namespace plumb::ops {
namespace {

Status check_type(const NodeView& view, NamedInput input, DType type) {
  if (!view.has_input(input.position)) {
    return invalid("its input ", input.position, " (", input.name, ") is missing");
  }
  const DType given = view.input(input.position).type;
  if (given == type) return {};
  return unsupported("its input ", input.position, " (", input.name, ") is ", given, ", but ",
                     view.input().type, " data needs ", type);
}

}  // namespace

Result<SequenceShape> sequence_shape(const NodeView& view, bool has_time_axis) {
  const Shape& shape = view.input().shape;
  const int rank = has_time_axis ? 3 : 2;
  if (shape.rank() != rank) return invalid("its input has rank ", shape.rank(), ", not ", rank);
  if (!has_time_axis) return SequenceShape{.images = shape[0], .has_time_axis = false};
  const bool time_major = view.options<RecurrentOptions>().time_major;
  return SequenceShape{shape[time_major ? 1 : 0], shape[time_major ? 0 : 1], time_major};
}

std::int32_t last_size(const Tensor& tensor) {
  return tensor.shape.rank() == 0 ? 0 : tensor.shape[tensor.shape.rank() - 1];
}

Status check_input(const NodeView& view, NamedInput input, DType type, const Shape& shape) {
  PLUMB_TRY(check_type(view, input, type));
  const Shape& given = view.input(input.position).shape;
  if (given == shape) return {};
  return invalid("its input ", input.position, " (", input.name, ") has the shape ", given,
                 ", not ", shape);
}

Status check_constant(const NodeView& view, NamedInput input, DType type, const Shape& shape) {
  PLUMB_TRY(check_input(view, input, type, shape));
  if (shape.elements() == 0) {
    return invalid("its input ", input.position, " (", input.name, ") is empty");
  }
  if (view.input(input.position).is_constant()) return {};
  return unsupported("its input ", input.position, " (", input.name, ") must be constant");
}

Status check_weights(const NodeView& view, NamedInput input, const Shape& shape) {
  const bool is_float = view.input().type == DType::float32;
  const bool is_dynamic_range =
      is_float && view.has_input(input.position) && is_8bit(view.input(input.position).type);
  if (is_float && !is_dynamic_range) return check_constant(view, input, DType::float32, shape);
  // Old converters labelled a dynamic-range layer's int8 weights uint8.
  PLUMB_TRY(
      check_constant(view, input, is_float ? view.input(input.position).type : DType::int8, shape));
  const Tensor& weights = view.input(input.position);
  if (weights.quant.per_channel() && (!is_float || weights.quant.axis != 0)) {
    return unsupported("its input ", input.position, " (", input.name, ") has several scales");
  }
  std::size_t channel = 0;
  do {
    PLUMB_TRY(channel_affine(weights, input.name, channel));
  } while (++channel < weights.quant.scales.size());
  const bool is_mislabelled = weights.type == DType::uint8 && !weights.is_4bit();
  if (is_mislabelled || weights.quant.is_symmetric()) return {};
  return unsupported("its input ", input.position, " (", input.name, ") has a zero point");
}

Status check_bias_scale(const NodeView& view, std::size_t position, float sum_scale,
                        float result_scale) {
  if (!view.has_input(position)) return {};
  PLUMB_TRY_VALUE(converted, bias_in_scale(view.input(position), {{sum_scale}, {0}}, result_scale));
  if (!converted) return {};
  return unsupported("its input ", position, " (bias) does not have the scale of its sums");
}

Status check_state(const NodeView& view, NamedInput input, DType type, std::int32_t images,
                   std::int32_t values) {
  PLUMB_TRY(check_type(view, input, type));
  const Shape& shape = view.input(input.position).shape;
  if (shape.elements() == std::int64_t{images} * values) return {};
  return invalid("its ", input.name, " has the shape ", shape, ", but a batch of ", images,
                 " needs ", Shape{images, values});
}

Result<std::int32_t> check_auxiliary(const NodeView& view, const SequenceShape& sequence,
                                     std::size_t auxiliary, std::size_t forward_weights,
                                     std::size_t backward_weights) {
  const bool has_weights = view.has_input(forward_weights);
  if (has_weights != view.has_input(backward_weights)) {
    return invalid("only one of its directions has auxiliary weights");
  }
  if (!has_weights && !view.has_input(auxiliary)) return last_size(view.input());
  const std::int32_t depth = view.has_input(auxiliary) ? last_size(view.input(auxiliary)) : 0;
  PLUMB_TRY(check_input(view, {auxiliary, "auxiliary input"}, DType::float32,
                        sequence.with_values(depth)));
  return has_weights ? last_size(view.input()) : depth;
}

Status set_bidirectional_outputs(Inference& inference, const SequenceShape& sequence,
                                 std::int32_t forward_values, std::int32_t backward_values) {
  const bool merges = inference.options<RecurrentOptions>().merge_outputs;
  const std::size_t outputs = inference.node().outputs.size();
  if (outputs != (merges ? 1 : 2)) return invalid("it cannot have ", outputs, " outputs");
  if (merges) {
    inference.set_output_shape(sequence.with_values(forward_values + backward_values));
    return {};
  }
  if (inference.output(1).type != inference.output().type) {
    return invalid("its outputs are ", inference.output().type, " and ", inference.output(1).type);
  }
  inference.set_output_shape(sequence.with_values(forward_values), 0);
  inference.set_output_shape(sequence.with_values(backward_values), 1);
  return {};
}

CellFunction cell_function(const NodeView& view) {
  switch (view.options<RecurrentOptions>().nonlinearity) {
    case Nonlinearity::none:
      break;
    case Nonlinearity::relu:
      return {.bounds = {.min = 0}};
    case Nonlinearity::relu_n1_to_1:
      return {.bounds = {-1, 1}};
    case Nonlinearity::relu6:
      return {.bounds = {0, 6}};
    case Nonlinearity::tanh:
      return {CellFunction::Kind::tanh};
    case Nonlinearity::sign_bit:
      return {CellFunction::Kind::sign_bit};
  }
  return {};
}

}  // namespace plumb::ops
