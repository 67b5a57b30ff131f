// NON_MAX_SUPPRESSION_V4, and V5, which can also lower scores and gives them out.
#include <utility>

#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"
#include "ops/movement/region.h"

namespace plumb::ops {
namespace {

// The inputs from this one on are the fields of SuppressionThresholds, in order.
constexpr std::size_t kFirstThreshold = 3;

bool gives_scores(const NodeView& view) { return view.node().op == Op::non_max_suppression_v5; }

// Those that the node lacks or computes are left as zero.
SuppressionThresholds constant_thresholds(const NodeView& view) {
  const auto value = [&](std::size_t field) {
    const std::size_t position = kFirstThreshold + field;
    const bool is_known = view.has_input(position) && view.input(position).is_constant();
    return is_known ? load<float>(view.input(position).data.bytes.data()) : 0;
  };
  return {value(0), value(1), value(2)};
}

Status check_suppression_inputs(const NodeView& view) {
  for (std::size_t position = 0; position < view.node().inputs.size(); ++position) {
    const Tensor& input = view.input(position);
    if (position != 2 && input.type != DType::float32)
      return unsupported("it does not take ", input.type);
    if (position >= kFirstThreshold && input.shape.elements() != 1) {
      return invalid("its input ", position, " must have 1 value, not ", input.shape.elements());
    }
  }
  const Shape& scores = view.input(1).shape;
  if (scores.rank() != 1 || view.input(0).shape != Shape{scores[0], 4}) {
    return invalid("boxes ", view.input(0).shape, " and scores ", scores, " do not fit each other");
  }
  if (constant_thresholds(view).are_valid()) return {};
  return invalid("its threshold of overlap is outside 0 to 1, or its sigma is negative");
}

Status infer_suppression(Inference& inference) {
  PLUMB_TRY(check_suppression_inputs(inference));
  PLUMB_TRY_VALUE(slots, counted_integers(inference, 2, "max output size", 1));
  // TFLite gives the outputs these types whatever the file says.
  const std::size_t count = inference.node().outputs.size() - 1;
  for (std::size_t k = 0; k < count; ++k) {
    inference.set_output_type(k == 0 ? DType::int32 : DType::float32, k);
    PLUMB_TRY(set_checked_shape(inference, slots, k));
  }
  inference.set_output_type(DType::int32, count);
  inference.set_output_shape({}, count);
  return {};
}

// A kernel has too few inputs to take the thresholds one by one, so they share a tensor.
TensorId emit_thresholds(Lowering& lowering) {
  constexpr std::int32_t kFields = sizeof(SuppressionThresholds) / sizeof(float);
  Tensor thresholds = {.shape = {kFields}};
  bool are_constant = true;
  for (std::size_t position = kFirstThreshold; lowering.has_input(position); ++position) {
    are_constant &= lowering.input(position).is_constant();
  }
  if (are_constant) {
    std::vector<std::byte> bytes(thresholds.bytes());
    store(bytes.data(), 0, constant_thresholds(lowering));
    thresholds.data = share(std::move(bytes));
    return lowering.add_tensor(std::move(thresholds));
  }
  const TensorId joined = lowering.add_tensor(thresholds);
  for (std::int32_t field = 0; field < kFields; ++field) {
    const TensorId given = lowering.node().input(kFirstThreshold + field);
    emit_copy(lowering, {given == kAbsent ? add_zero_of(lowering, thresholds) : given},
              {joined, {field}});
  }
  return joined;
}

Status lower_suppression(Lowering& lowering) {
  const Node& node = lowering.node();
  const SuppressionParams p = {lowering.input().shape[0], lowering.output().shape[0],
                               gives_scores(lowering)};
  std::vector<TensorId> outputs = node.outputs;
  if (gives_scores(lowering)) std::swap(outputs[1], outputs[2]);
  const TensorId thresholds = emit_thresholds(lowering);
  lowering.emit(table::suppress_boxes, p, {node.inputs[0], node.inputs[1], thresholds}, outputs);
  return {};
}

}  // namespace

std::span<const OpDefinition> suppression_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::non_max_suppression_v4,
       .arity = {5, 5, 2},
       .traits = {.ranks_floats = true, .meaning = Meaning::detections},
       .compute = {infer_suppression, lower_suppression}},
      {.op = Op::non_max_suppression_v5,
       .arity = {6, 6, 3},
       .traits = {.inexact_in_float = true, .ranks_floats = true, .meaning = Meaning::detections},
       .compute = {infer_suppression, lower_suppression}},
  };
  return kOps;
}

}  // namespace plumb::ops
