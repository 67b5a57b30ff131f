#include "ops/sequence/lstm_layer.h"

#include "ops/sequence/terms.h"

namespace plumb::ops {
namespace {

// An operand that its variant leaves out must be absent, or it would be dropped without a word.
Status check_absent(const NodeView& view, NamedInput input) {
  if (!view.has_input(input.position)) return {};
  return invalid("it has its input ", input.position, " (", input.name,
                 "), but not the others that belong with it");
}

class LstmChecker {
 public:
  LstmChecker(const NodeView& view, const LstmLayer& layer)
      : view_(view), layer_(layer), at_(layer.at), units_(layer.form.units) {}

  [[nodiscard]] Status check_gate(LstmGate gate, std::int32_t depth,
                                  std::int32_t auxiliary_depth) const {
    const bool exists = gate != kInputGate || !layer_.form.couples_gates;
    const std::size_t k = file_order(gate);
    PLUMB_TRY(matrix({at_.input_weights + k, "input weights"}, exists, at_.input_weights, depth));
    PLUMB_TRY(recurrent_weights({at_.recurrent_weights + k, "recurrent weights"}, exists));
    PLUMB_TRY(matrix({at_.auxiliary_weights + k, "auxiliary weights"},
                     exists && view_.has_input(of_forget_gate(at_.auxiliary_weights)),
                     at_.auxiliary_weights, auxiliary_depth));
    PLUMB_TRY(vector({at_.biases + k, "bias"}, exists, term_type(view_.input().type), units_));
    PLUMB_TRY(vector({at_.gains + k, "layer norm weights"}, exists && layer_.form.normalizes,
                     is_float() ? DType::float32 : DType::int16, units_));
    if (gate == kCandidateGate) return {};
    const NamedInput peephole = {layer_.peephole(gate), "peephole weights"};
    const bool has_peephole = exists && layer_.form.has_peepholes;
    if (has_peephole && is_float()) return check_weights(view_, peephole, {units_});
    return vector(peephole, has_peephole, DType::int16, units_);
  }

  [[nodiscard]] Status check_projection() const {
    const NamedInput bias = {at_.projection + 1, "projection bias"};
    if (layer_.projects) {
      PLUMB_TRY(check_weights(view_, {at_.projection, "projection"}, {layer_.outputs, units_}));
    } else if (layer_.outputs != units_) {
      return invalid("it has ", units_, " units and ", layer_.outputs,
                     " outputs, but no projection");
    }
    return vector(bias, layer_.projects && view_.has_input(bias.position),
                  term_type(view_.input().type), layer_.outputs);
  }

 private:
  // Every LSTM has a forget gate.
  static std::size_t of_forget_gate(std::size_t row) { return row + file_order(kForgetGate); }

  [[nodiscard]] bool is_float() const { return view_.input().type == DType::float32; }

  [[nodiscard]] Status vector(NamedInput input, bool exists, DType type, std::int32_t size) const {
    return exists ? check_constant(view_, input, type, {size}) : check_absent(view_, input);
  }

  // The gates of a row become one matrix, so they have one type.
  [[nodiscard]] Status matrix(NamedInput input, bool exists, std::size_t row,
                              std::int32_t depth) const {
    if (!exists) return check_absent(view_, input);
    PLUMB_TRY(check_weights(view_, input, {units_, depth}));
    return check_input(view_, input, view_.input(of_forget_gate(row)).type, {units_, depth});
  }

  [[nodiscard]] Status recurrent_weights(NamedInput input, bool exists) const {
    if (is_float() && view_.input(of_forget_gate(at_.recurrent_weights)).shape.rank() == 1) {
      return vector(input, exists, DType::float32, units_);
    }
    return matrix(input, exists, at_.recurrent_weights, layer_.outputs);
  }

  const NodeView& view_;
  const LstmLayer& layer_;
  const LstmInputs& at_;
  std::int32_t units_;
};

}  // namespace

LstmLayer describe_lstm(const NodeView& view, const LstmInputs& at) {
  const std::size_t forget = file_order(kForgetGate);
  return {.at = at,
          .form = {.units = last_size(view.input(at.biases + forget)),
                   .couples_gates = !view.has_input(at.input_weights + file_order(kInputGate)),
                   .has_peepholes = view.has_input(at.peepholes + forget),
                   .normalizes = view.has_input(at.gains + forget)},
          .outputs = last_size(view.input(at.recurrent_weights + forget)),
          .projects = view.has_input(at.projection)};
}

Result<LstmLayer> check_lstm(const NodeView& view, const LstmInputs& at, std::int32_t images,
                             std::int32_t depth, std::int32_t auxiliary_depth) {
  for (const std::size_t row : {at.recurrent_weights, at.biases}) {
    const std::size_t position = row + file_order(kForgetGate);
    if (!view.has_input(position)) return invalid("its input ", position, " is missing");
  }
  const auto& options = view.options<RecurrentOptions>();
  const bool has_valid_clips = options.cell_clip >= 0 && options.projection_clip >= 0;
  if (!has_valid_clips) return invalid("one of its clips is negative or not a number");

  const LstmLayer layer = describe_lstm(view, at);
  const LstmChecker checker(view, layer);
  for (const LstmGate gate : {kForgetGate, kCandidateGate, kOutputGate, kInputGate}) {
    PLUMB_TRY(checker.check_gate(gate, depth, auxiliary_depth));
  }
  PLUMB_TRY(checker.check_projection());
  const DType type = view.input().type;
  PLUMB_TRY(check_state(view, {at.hidden_state, "hidden state"}, type, images, layer.outputs));
  PLUMB_TRY(check_state(view, {at.cell_state, "cell state"},
                        type == DType::float32 ? type : DType::int16, images, layer.form.units));
  return layer;
}

}  // namespace plumb::ops
