// LAYER_NORM, which passes/fuse_norms.cc makes, and RMS_NORM, which Circle has too.

#include "ops/elementwise/unary.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

std::int32_t normalized_length(const NodeView& view) {
  const Shape& shape = view.input().shape;
  const std::int32_t length = view.options<NormOptions>().length;
  return length != 0 ? length : shape[shape.rank() - 1];
}

NormFormula formula_of(const NodeView& view) {
  if (view.node().op == Op::rms_norm) return NormFormula::rms;
  const NormOptions::Form form = view.options<NormOptions>().form;
  return form == NormOptions::Form::centered      ? NormFormula::centered
         : form == NormOptions::Form::distributed ? NormFormula::distributed
                                                  : NormFormula::gamma_distributed;
}

Status infer_layer_norm(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32}));
  if (inference.input().shape.rank() == 0) return invalid("its input is a scalar");
  const std::int32_t length = normalized_length(inference);
  for (const std::size_t position : {1, 2}) {
    if (!inference.has_input(position)) continue;
    const Tensor& tensor = inference.input(position);
    const char* name = position == 1 ? "gamma" : "beta";
    if (tensor.type != DType::float32) return unsupported("its ", name, " is ", tensor.type);
    const std::int64_t count = tensor.shape.elements();
    if (count != 1 && count != length) {
      return invalid("its ", name, " has ", count, " values for a last axis of ", length);
    }
  }
  inference.set_output_shape(inference.input().shape);
  return {};
}

Status lower_layer_norm(Lowering& lowering) {
  const Node& node = lowering.node();
  const TensorId beta = lowering.has_input(2) ? node.inputs[2] : add_zero_of(lowering, Tensor());
  const auto stride_of = [&](TensorId id) {
    return lowering.tensor(id).shape.elements() > 1 ? 1 : 0;
  };
  const NormConstants constants = {.formula = formula_of(lowering),
                                   .epsilon = lowering.options<NormOptions>().epsilon,
                                   .gamma_stride = stride_of(node.inputs[1]),
                                   .beta_stride = stride_of(beta),
                                   .bounds = fused_real_bounds(lowering)};
  Task& task = emit_items(lowering, {node.inputs[0], node.outputs[0], lowering.output().shape},
                          {table::layer_norm, constants}, normalized_length(lowering));
  task.inputs.insert(task.inputs.end(), {node.inputs[1], beta});
  task.overwrites = {0};
  if (!task.row_windows.empty()) task.row_windows.resize(task.inputs.size());
  return {};
}

}  // namespace

std::span<const OpDefinition> layer_norm_ops() {
  constexpr Traits kTraits = {.takes_activation = true, .inexact_in_float = true};
  static const OpDefinition kOps[] = {
      {.op = Op::layer_norm,
       .arity = {2, 3},
       .options = NormOptions(),
       .traits = kTraits,
       .compute = {infer_layer_norm, lower_layer_norm}},
      {.op = Op::rms_norm,
       .arity = {2, 3},
       .options = NormOptions(),
       .traits = kTraits,
       .portability = {.origin = Origin::circle},
       .compute = {infer_layer_norm, lower_layer_norm}},
  };
  return kOps;
}

}  // namespace plumb::ops
