#include "ops/sequence/recurrence.h"

#include <algorithm>
#include <utility>

namespace plumb::ops {
namespace {

// The input terms of a whole sequence are made beforehand only up to this size. Beyond it they
// would no longer be in any cache when they are read, and could dwarf the rest of the arena.
constexpr std::int64_t kMaxEarlyTermBytes = std::int64_t{32} << 20;

class PassEmitter {
 public:
  PassEmitter(Lowering& lowering, const Recurrence& recurrence)
      : lowering_(lowering), recurrence_(recurrence), sequence_(recurrence.sequence) {}

  // With one step there is no loop, and nothing is copied.
  Status emit_only_step() {
    PLUMB_TRY_VALUE(terms, emit_input_terms(recurrence_.input, recurrence_.auxiliary));
    PLUMB_TRY(emit_cell(terms, recurrence_.states));
    if (recurrence_.output == kAbsent) return {};
    if (lowering_.tensor(recurrence_.output).bytes() == lowering_.tensor(hidden()).bytes()) {
      lowering_.alias(recurrence_.output, hidden());
      return {};
    }
    write_step(lowering_.add_tensor(
        {.type = DType::int32, .data = share(std::vector<std::byte>(sizeof(std::int32_t)))}));
    return {};
  }

  Status emit_loop() {
    std::vector<StateChange> in_place;
    for (const StateChange& state : recurrence_.states) {
      const CopyParams copy = {static_cast<std::int32_t>(lowering_.tensor(state.after).bytes())};
      lowering_.emit(table::copy, copy, {state.before}, {state.after}).overwrites = {0};
      in_place.push_back({state.after, state.after});
    }
    if (sequence_.steps == 0) return {};

    TensorId all_terms = kAbsent;
    if (makes_terms_early()) {
      PLUMB_TRY_VALUE(terms, emit_input_terms(recurrence_.input, recurrence_.auxiliary));
      all_terms = terms;
    }
    return lowering_.repeat(sequence_.steps, [&](TensorId step) -> Status {
      PLUMB_TRY_VALUE(terms, input_terms_of_step(all_terms, step));
      PLUMB_TRY(emit_cell(terms, in_place));
      if (recurrence_.output != kAbsent) write_step(step);
      return {};
    });
  }

 private:
  [[nodiscard]] TensorId hidden() const { return recurrence_.states[0].after; }

  [[nodiscard]] bool makes_terms_early() const {
    const std::vector<TensorId>& gates = recurrence_.input_weights.matrices;
    const std::int64_t bytes = capped_product(
        sequence_.images, sequence_.steps, gates.size(), lowering_.tensor(gates[0]).shape[0],
        size_of(term_type(lowering_.tensor(recurrence_.input).type)));
    return lowering_.prefer() == Preference::speed && bytes <= kMaxEarlyTermBytes;
  }

  Result<TensorId> emit_input_terms(TensorId input, TensorId auxiliary) {
    PLUMB_TRY_VALUE(terms, emit_terms(lowering_, input, recurrence_.input_weights));
    if (auxiliary == kAbsent) return terms;
    PLUMB_TRY_VALUE(more_terms, emit_terms(lowering_, auxiliary, recurrence_.auxiliary_weights));
    return emit_sum_of_terms(lowering_, terms, more_terms);
  }

  Result<TensorId> input_terms_of_step(TensorId all_terms, TensorId step) {
    if (all_terms != kAbsent) return read_step(all_terms, step);
    const TensorId input = read_step(recurrence_.input, step);
    const bool has_auxiliary = recurrence_.auxiliary != kAbsent;
    return emit_input_terms(input,
                            has_auxiliary ? read_step(recurrence_.auxiliary, step) : kAbsent);
  }

  Status emit_cell(TensorId input_terms, std::vector<StateChange> states) {
    PLUMB_TRY_VALUE(terms, emit_terms(lowering_, states[0].before, recurrence_.recurrent_weights));
    return recurrence_.emit_cell({input_terms, terms, std::move(states)});
  }

  // Of one step of one image.
  [[nodiscard]] std::int32_t step_bytes(TensorId sequence) const {
    return static_cast<std::int32_t>(lowering_.tensor(sequence).bytes() / sequence_.images /
                                     sequence_.steps);
  }

  // In the order in which this pass takes the steps.
  [[nodiscard]] StepStrides strides_of(TensorId sequence) const {
    const std::int32_t bytes = step_bytes(sequence);
    const std::int32_t step = sequence_.time_major ? bytes * sequence_.images : bytes;
    const std::int32_t image = sequence_.time_major ? bytes : bytes * sequence_.steps;
    if (recurrence_.backwards) return {(sequence_.steps - 1) * step, -step, image};
    return {0, step, image};
  }

  // Copies one step of a sequence into a new tensor.
  TensorId read_step(TensorId sequence, TensorId step) {
    const Tensor& whole = lowering_.tensor(sequence);
    const TensorId slice = lowering_.add_tensor(
        {.type = whole.type, .shape = {sequence_.images, last_size(whole)}, .quant = whole.quant});
    const std::int32_t bytes = step_bytes(sequence);
    lowering_.emit(table::copy_time_step,
                   {sequence_.images, bytes, strides_of(sequence), {.image = bytes}},
                   {sequence, step}, {slice});
    return slice;
  }

  // Where two directions share an output, the backward one has the end of each step.
  void write_step(TensorId step) {
    const auto bytes =
        static_cast<std::int32_t>(lowering_.tensor(hidden()).bytes() / sequence_.images);
    StepStrides to = strides_of(recurrence_.output);
    if (recurrence_.backwards) to.first += step_bytes(recurrence_.output) - bytes;
    lowering_.emit(table::copy_time_step, {sequence_.images, bytes, {.image = bytes}, to},
                   {hidden(), step}, {recurrence_.output});
  }

  Lowering& lowering_;
  const Recurrence& recurrence_;
  const SequenceShape& sequence_;
};

}  // namespace

StateChange state_change(const NodeView& view, std::size_t position) {
  const Node& node = view.node();
  const std::span<const std::size_t> states = view.definition().roles.state;
  const std::ptrdiff_t from_end = states.end() - std::ranges::find(states, position);
  return {node.inputs[position], *(node.outputs.end() - from_end)};
}

Status emit_recurrence(Lowering& lowering, const Recurrence& recurrence) {
  PassEmitter emitter(lowering, recurrence);
  return recurrence.sequence.steps == 1 ? emitter.emit_only_step() : emitter.emit_loop();
}

void set_direction(const NodeView& view, std::size_t auxiliary, bool backwards,
                   Recurrence& recurrence) {
  const Node& node = view.node();
  const bool has_own_output = backwards && !view.options<RecurrentOptions>().merge_outputs;
  recurrence.backwards = backwards;
  recurrence.output = node.outputs[has_own_output ? 1 : 0];
  if (!recurrence.auxiliary_weights.matrices.empty()) {
    recurrence.auxiliary = node.input(auxiliary);
  } else if (backwards && view.has_input(auxiliary)) {
    recurrence.input = node.input(auxiliary);
  }
}

}  // namespace plumb::ops
