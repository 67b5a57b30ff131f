// The recurrent layers that have no state but the hidden one: the three RNNs, and Circle's GRU.
#include <algorithm>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/sequence/recurrence.h"

namespace plumb::ops {
namespace {

// Where one direction of an RNN has its operands among the node's inputs.
struct RnnInputs {
  std::size_t input_weights;
  std::size_t recurrent_weights;
  std::size_t bias;
  std::size_t state;
  std::size_t auxiliary_weights;
};

constexpr RnnInputs kForwardRnn = {1, 2, 3, 4, 10};
constexpr RnnInputs kBackwardRnn = {5, 6, 7, 8, 11};
constexpr std::size_t kRnnAuxiliary = 9;
constexpr std::size_t kRnnStates[] = {kForwardRnn.state};
constexpr std::size_t kBidirectionalRnnStates[] = {kForwardRnn.state, kBackwardRnn.state};

auto simple_cell(Lowering& lowering, const table::Family<SimpleCellParams>& family,
                 const SimpleCellParams& params, std::int32_t images) {
  return [&lowering, &family, params, images](const StepOperands& step) -> Status {
    const StateChange hidden = step.states[0];
    Task& task = lowering.emit(
        family, params, {step.input_terms, step.recurrent_terms, hidden.before}, {hidden.after});
    task.domain = {images};
    task.overwrites = {2};
    return {};
  };
}

Result<SequenceShape> rnn_sequence(const NodeView& view) {
  return sequence_shape(view, view.node().op != Op::rnn);
}

// Returns the number of units. `depth` is the size of a step of the direction's input.
Result<std::int32_t> check_rnn(const NodeView& view, const RnnInputs& at, std::int32_t images,
                               std::int32_t depth) {
  const std::int32_t units = last_size(view.input(at.bias));
  PLUMB_TRY(check_constant(view, {at.bias, "bias"}, DType::float32, {units}));
  PLUMB_TRY(check_weights(view, {at.input_weights, "input weights"}, {units, depth}));
  PLUMB_TRY(check_weights(view, {at.recurrent_weights, "recurrent weights"}, {units, units}));
  PLUMB_TRY(check_state(view, {at.state, "hidden state"}, DType::float32, images, units));
  if (view.has_input(at.auxiliary_weights)) {
    PLUMB_TRY(check_weights(view, {at.auxiliary_weights, "auxiliary weights"},
                            {units, last_size(view.input(kRnnAuxiliary))}));
  }
  return units;
}

Status infer_rnn(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32}));
  PLUMB_TRY_VALUE(sequence, rnn_sequence(inference));
  PLUMB_TRY_VALUE(units,
                  check_rnn(inference, kForwardRnn, sequence.images, last_size(inference.input())));
  inference.set_output_shape(sequence.with_values(units));
  return {};
}

Status infer_bidirectional_rnn(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32}));
  PLUMB_TRY_VALUE(sequence, rnn_sequence(inference));
  PLUMB_TRY_VALUE(backward_depth,
                  check_auxiliary(inference, sequence, kRnnAuxiliary, kForwardRnn.auxiliary_weights,
                                  kBackwardRnn.auxiliary_weights));
  PLUMB_TRY_VALUE(forward,
                  check_rnn(inference, kForwardRnn, sequence.images, last_size(inference.input())));
  PLUMB_TRY_VALUE(backward, check_rnn(inference, kBackwardRnn, sequence.images, backward_depth));
  return set_bidirectional_outputs(inference, sequence, forward, backward);
}

Status lower_rnn_direction(Lowering& lowering, bool backwards) {
  const Node& node = lowering.node();
  const RnnInputs& at = backwards ? kBackwardRnn : kForwardRnn;
  const SequenceShape sequence = *rnn_sequence(lowering);
  const SimpleCellParams cell = {last_size(lowering.input(at.bias)), cell_function(lowering)};
  Recurrence recurrence = {
      .sequence = sequence,
      .input = node.inputs[0],
      .input_weights = {{node.inputs[at.input_weights]}, {node.inputs[at.bias]}},
      .recurrent_weights = {{node.inputs[at.recurrent_weights]}},
      .states = {state_change(lowering, at.state)},
      .emit_cell = simple_cell(lowering, table::rnn_cell, cell, sequence.images)};
  if (lowering.has_input(at.auxiliary_weights)) {
    recurrence.auxiliary_weights.matrices = {node.inputs[at.auxiliary_weights]};
  }
  set_direction(lowering, kRnnAuxiliary, backwards, recurrence);
  return emit_recurrence(lowering, recurrence);
}

Status lower_rnn(Lowering& lowering) {
  PLUMB_TRY(lower_rnn_direction(lowering, false));
  if (lowering.node().op != Op::bidirectional_sequence_rnn) return {};
  return lower_rnn_direction(lowering, true);
}

// ONE calls the input's weights hidden_hidden, and the recurrent ones hidden_input. Each has its
// bias in the next position. The first state is an ordinary input, which the node does not change.
constexpr NamedInput kGruInputWeights = {1, "input weights"};
constexpr NamedInput kGruRecurrentWeights = {3, "recurrent weights"};
constexpr NamedInput kGruFirstState = {5, "first state"};

// ONE knows only a batch of one, and takes such a sequence as time-major whatever its options say.
Result<SequenceShape> gru_sequence(const NodeView& view) {
  PLUMB_TRY_VALUE(sequence, sequence_shape(view, true));
  const Tensor& state = view.input(kGruFirstState.position);
  const Shape& shape = view.input().shape;
  if (shape[1] != 1 || state.shape.elements() != last_size(state)) return sequence;
  return SequenceShape{.images = 1, .steps = shape[0], .time_major = true};
}

Status infer_gru(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32}));
  const auto& options = inference.options<RecurrentOptions>();
  if (options.nonlinearity != Nonlinearity::none && options.nonlinearity != Nonlinearity::tanh) {
    return unsupported("its activation is not TANH");
  }
  if (!inference.has_input(kGruFirstState.position)) return invalid("its first state is missing");
  PLUMB_TRY_VALUE(sequence, gru_sequence(inference));
  const Tensor& state = inference.input(kGruFirstState.position);
  const std::int32_t units = last_size(state);
  PLUMB_TRY(check_state(inference, kGruFirstState, DType::float32, sequence.images, units));
  const auto terms =
      static_cast<std::int32_t>(std::min(capped_product(kGruGates, units), kMaxBytes));
  PLUMB_TRY(check_weights(inference, kGruInputWeights, {terms, last_size(inference.input())}));
  PLUMB_TRY(check_weights(inference, kGruRecurrentWeights, {terms, units}));
  for (const std::size_t bias :
       {kGruInputWeights.position + 1, kGruRecurrentWeights.position + 1}) {
    if (!inference.has_input(bias)) continue;
    PLUMB_TRY(check_constant(inference, {bias, "bias"}, DType::float32, {terms}));
  }

  // ONE's converter gives the last state an axis for its one step, and its interpreter does not.
  const Shape& stated = inference.output().shape;
  if (options.return_sequences) {
    inference.set_output_shape(sequence.with_values(units));
  } else if (stated.rank() != 3 || stated[2] != units ||
             stated.elements() != state.shape.elements()) {
    inference.set_output_shape(state.shape);
  }
  return {};
}

Status lower_gru(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto weights_at = [&](std::size_t position) {
    GateWeights weights = {{node.inputs[position]}};
    if (lowering.has_input(position + 1)) weights.biases = {node.inputs[position + 1]};
    return weights;
  };
  const SequenceShape sequence = *gru_sequence(lowering);
  const std::int32_t units = last_size(lowering.input(kGruFirstState.position));
  const bool keeps_steps = lowering.options<RecurrentOptions>().return_sequences;
  const TensorId last_state =
      keeps_steps ? lowering.add_tensor({.shape = {sequence.images, units}}) : node.outputs[0];
  return emit_recurrence(
      lowering, {.sequence = sequence,
                 .input = node.inputs[0],
                 .input_weights = weights_at(kGruInputWeights.position),
                 .recurrent_weights = weights_at(kGruRecurrentWeights.position),
                 .states = {{node.inputs[kGruFirstState.position], last_state}},
                 .emit_cell = simple_cell(lowering, table::gru_cell,
                                          {units, {CellFunction::Kind::tanh}}, sequence.images),
                 .output = keeps_steps ? node.outputs[0] : kAbsent});
}

}  // namespace

std::span<const OpDefinition> rnn_ops() {
  static const OpDefinition definitions[] = {
      {.op = Op::bidirectional_sequence_rnn,
       .arity = {9, 12, Arity::kAny},
       .roles = {.state = kBidirectionalRnnStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .compute = {infer_bidirectional_rnn, lower_rnn}},
      {.op = Op::gru,
       .arity = {2, 6},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .portability = {.origin = Origin::circle},
       .compute = {infer_gru, lower_gru}},
      {.op = Op::rnn,
       .arity = {5, 5},
       .roles = {.state = kRnnStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .compute = {infer_rnn, lower_rnn}},
      {.op = Op::unidirectional_sequence_rnn,
       .arity = {5, 5},
       .roles = {.state = kRnnStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .compute = {infer_rnn, lower_rnn}},
  };
  return definitions;
}

}  // namespace plumb::ops
