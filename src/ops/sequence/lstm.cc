// LSTM, which takes one step, and its two forms that take a sequence.
#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/sequence/lstm_cell.h"
#include "ops/sequence/recurrence.h"

namespace plumb::ops {
namespace {

constexpr LstmInputs kOneWayLstm = {1, 5, 9, 12, 16, 18, 19, 20};
constexpr LstmInputs kForwardLstm = {1, 5, 9, 12, 16, 35, 36, LstmInputs::kNone, 40};
constexpr LstmInputs kBackwardLstm = {18, 22, 26, 29, 33, 37, 38, LstmInputs::kNone, 44};
constexpr std::size_t kLstmAuxiliary = 39;
constexpr std::size_t kLstmStates[] = {kOneWayLstm.hidden_state, kOneWayLstm.cell_state};
constexpr std::size_t kBidirectionalLstmStates[] = {
    kForwardLstm.hidden_state, kForwardLstm.cell_state, kBackwardLstm.hidden_state,
    kBackwardLstm.cell_state};

Result<SequenceShape> lstm_sequence(const NodeView& view) {
  return sequence_shape(view, view.node().op != Op::lstm);
}

Status infer_lstm(Inference& inference) {
  using enum DType;
  PLUMB_TRY(inference.node().op == Op::lstm ? check_same_type(inference, {float32, int8})
                                            : check_same_type(inference, {float32, int8, int16}));
  PLUMB_TRY_VALUE(sequence, lstm_sequence(inference));
  PLUMB_TRY_VALUE(
      layer, check_lstm(inference, kOneWayLstm, sequence.images, last_size(inference.input())));
  PLUMB_TRY(choose_lstm_cell(inference, layer, Target::reference));
  inference.set_output_shape(sequence.with_values(layer.outputs));
  return {};
}

Status infer_bidirectional_lstm(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32}));
  PLUMB_TRY_VALUE(sequence, lstm_sequence(inference));
  const std::size_t forget = file_order(kForgetGate);
  PLUMB_TRY_VALUE(backward_depth, check_auxiliary(inference, sequence, kLstmAuxiliary,
                                                  kForwardLstm.auxiliary_weights + forget,
                                                  kBackwardLstm.auxiliary_weights + forget));
  const std::int32_t auxiliary_depth =
      inference.has_input(kLstmAuxiliary) ? last_size(inference.input(kLstmAuxiliary)) : 0;
  PLUMB_TRY_VALUE(forward, check_lstm(inference, kForwardLstm, sequence.images,
                                      last_size(inference.input()), auxiliary_depth));
  PLUMB_TRY_VALUE(backward, check_lstm(inference, kBackwardLstm, sequence.images, backward_depth,
                                       auxiliary_depth));
  return set_bidirectional_outputs(inference, sequence, forward.outputs, backward.outputs);
}

// The operands of one of a file's rows of four, in the order of the terms.
std::vector<TensorId> by_gate(const NodeView& view, const LstmLayer& layer, std::size_t row) {
  std::vector<TensorId> ids;
  for (const LstmGate gate : layer.gates())
    ids.push_back(view.node().input(row + file_order(gate)));
  std::erase(ids, kAbsent);
  return ids;
}

Status emit_projection(Lowering& lowering, const LstmLayer& layer, const LstmCell& cell,
                       TensorId result, TensorId hidden) {
  const Node& node = lowering.node();
  GateWeights weights = {{node.inputs[layer.at.projection]}, {node.input(layer.at.projection + 1)}};
  std::erase(weights.biases, kAbsent);
  if (lowering.input().type == DType::float32) {
    const float clip = lowering.options<RecurrentOptions>().projection_clip;
    return emit_terms(lowering, result, weights, hidden,
                      clip > 0 ? Activation::clamp(-clip, clip) : Activation::none());
  }
  PLUMB_TRY_VALUE(sums, emit_terms(lowering, result, weights));
  const auto count = static_cast<std::int32_t>(lowering.tensor(sums).shape.elements());
  const Items items = {.row_items = count, .input = DType::int32, .output = DType::int8};
  lowering.emit(table::requantize, {items, cell.projection}, {sums}, {hidden}).domain = {.blocks =
                                                                                             count};
  return {};
}

Status emit_lstm_step(Lowering& lowering, const LstmLayer& layer, const LstmCell& cell,
                      const StepOperands& step) {
  const StateChange hidden = step.states[0];
  const StateChange state = step.states[1];
  const std::int32_t images = lowering.tensor(step.input_terms).shape[0];
  const TensorId result = layer.projects ? lowering.add_tensor({.type = lowering.input().type,
                                                                .shape = {images, layer.form.units},
                                                                .quant = cell.unprojected})
                                         : hidden.after;
  Task& task = lowering.emit(cell.kernel, {step.input_terms, step.recurrent_terms, state.before},
                             {result, state.after});
  task.domain = {images};
  task.overwrites = {-1, 2};
  return layer.projects ? emit_projection(lowering, layer, cell, result, hidden.after) : Status();
}

Status lower_lstm_direction(Lowering& lowering, const LstmInputs& at, bool backwards) {
  const LstmLayer layer = describe_lstm(lowering, at);
  PLUMB_TRY_VALUE(cell, choose_lstm_cell(lowering, layer, lowering.target()));
  Recurrence recurrence = {
      .sequence = *lstm_sequence(lowering),
      .input = lowering.node().inputs[0],
      .input_weights = {by_gate(lowering, layer, at.input_weights)},
      .auxiliary_weights = {by_gate(lowering, layer, at.auxiliary_weights)},
      .recurrent_weights = {by_gate(lowering, layer, at.recurrent_weights)},
      .states = {state_change(lowering, at.hidden_state), state_change(lowering, at.cell_state)},
      .emit_cell = [&](const StepOperands& step) {
        return emit_lstm_step(lowering, layer, cell, step);
      }};
  // A normalized gate gets its bias afterwards.
  if (!layer.form.normalizes) recurrence.input_weights.biases = by_gate(lowering, layer, at.biases);
  set_direction(lowering, kLstmAuxiliary, backwards, recurrence);
  return emit_recurrence(lowering, recurrence);
}

Status lower_lstm(Lowering& lowering) { return lower_lstm_direction(lowering, kOneWayLstm, false); }

Status lower_bidirectional_lstm(Lowering& lowering) {
  PLUMB_TRY(lower_lstm_direction(lowering, kForwardLstm, false));
  return lower_lstm_direction(lowering, kBackwardLstm, true);
}

}  // namespace

std::span<const OpDefinition> lstm_ops() {
  static const OpDefinition definitions[] = {
      {.op = Op::bidirectional_sequence_lstm,
       .arity = {1, 48, Arity::kAny},
       .roles = {.state = kBidirectionalLstmStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .compute = {infer_bidirectional_lstm, lower_bidirectional_lstm}},
      {.op = Op::lstm,
       .arity = {1, 24},
       .roles = {.state = kLstmStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .compute = {infer_lstm, lower_lstm}},
      {.op = Op::unidirectional_sequence_lstm,
       .arity = {1, 24},
       .roles = {.state = kLstmStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .portability = {.tflite_lacks = {DType::int16}},
       .compute = {infer_lstm, lower_lstm}},
  };
  return definitions;
}

}  // namespace plumb::ops
