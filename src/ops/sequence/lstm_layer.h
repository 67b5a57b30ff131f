// One direction of an LSTM node: where its operands are, and what they make it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/sequence/operands.h"

namespace plumb::ops {

// Positions among the node's inputs. Files list one kind of operand for the input, forget,
// candidate and output gates in a row, and the position here is that of the first.
struct LstmInputs {
  static constexpr std::size_t kNone = 1000;  // Past the inputs of any LSTM.

  std::size_t input_weights;
  std::size_t recurrent_weights;
  std::size_t peepholes;  // The candidate has none, so there are three.
  std::size_t biases;
  std::size_t projection;  // Its bias is the next.
  std::size_t hidden_state;
  std::size_t cell_state;
  std::size_t gains = kNone;
  std::size_t auxiliary_weights = kNone;
};

// Where a gate is in a file's row of four.
constexpr std::size_t file_order(LstmGate gate) { return gate == kInputGate ? 0 : gate + 1; }

struct LstmLayer {
  LstmInputs at;
  LstmForm form = {};
  std::int32_t outputs = 0;  // The size of the hidden state.
  // Whether a last product makes the hidden state of the cell's result.
  bool projects = false;

  // Those that it has, in the order of the terms.
  [[nodiscard]] std::span<const LstmGate> gates() const {
    static constexpr LstmGate kGates[] = {kForgetGate, kCandidateGate, kOutputGate, kInputGate};
    return std::span(kGates).first(form.couples_gates ? kLstmGates - 1 : kLstmGates);
  }

  // For any gate but the candidate.
  [[nodiscard]] std::size_t peephole(LstmGate gate) const {
    return at.peepholes + file_order(gate) - (gate == kOutputGate ? 1 : 0);
  }
};

// Checks all but the quantization of an integer layer. `depth` is the size of a step of the input,
// and `auxiliary_depth` that of the auxiliary input.
Result<LstmLayer> check_lstm(const NodeView& view, const LstmInputs& at, std::int32_t images,
                             std::int32_t depth, std::int32_t auxiliary_depth = 0);

// The layer that those checks have passed.
LstmLayer describe_lstm(const NodeView& view, const LstmInputs& at);

}  // namespace plumb::ops
