// Lowers one pass of a cell over a sequence. Each step is a few ordinary tasks in a loop:
//
//     input[step] --product--> input terms -----+
//                                               +--cell--> hidden --> output[step]
//     hidden ------product--> recurrent terms --+
//
// The input terms do not depend on the state. When speed is preferred, one product makes those of
// all the steps beforehand, which reads the weights only once. Otherwise the pass needs no memory
// that grows with the sequence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ops/sequence/operands.h"
#include "ops/sequence/terms.h"

namespace plumb::ops {

// A state's value before and after something. The two may be the same tensor.
struct StateChange {
  TensorId before = kAbsent;
  TensorId after = kAbsent;
};

// Of the state that is the node's input at `position`, over the whole node.
StateChange state_change(const NodeView& view, std::size_t position);

// What a cell works on in one step.
struct StepOperands {
  TensorId input_terms = kAbsent;
  TensorId recurrent_terms = kAbsent;
  std::vector<StateChange> states = {};
};

struct Recurrence {
  SequenceShape sequence = {};
  bool backwards = false;

  TensorId input = kAbsent;
  GateWeights input_weights = {};
  // A second sequence of float32, if there is one, whose terms are added to the input's.
  TensorId auxiliary = kAbsent;
  GateWeights auxiliary_weights = {};
  GateWeights recurrent_weights = {};

  std::vector<StateChange> states = {};  // The hidden state is the first.
  std::function<Status(const StepOperands&)> emit_cell = {};

  TensorId output = kAbsent;  // For the hidden state after each step, if that is wanted.
};

Status emit_recurrence(Lowering& lowering, const Recurrence& recurrence);

// Directs a pass of a bidirectional node. The node's input at `auxiliary` may be absent. If the
// pass has no weights for it, it takes the input's place in the backward direction.
void set_direction(const NodeView& view, std::size_t auxiliary, bool backwards,
                   Recurrence& recurrence);

}  // namespace plumb::ops
