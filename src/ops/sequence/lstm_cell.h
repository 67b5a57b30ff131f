// Chooses the kernel of an LSTM's cell, and works out its constants.
#pragma once

#include "ops/framework/operator.h"
#include "ops/sequence/lstm_layer.h"

namespace plumb::ops {

struct LstmCell {
  BoundKernel kernel = {};
  // For an int8 layer that projects: the quantization of the cell's result, and what turns the
  // projection's sums into the hidden state.
  TensorQuantization unprojected = {};
  RescaleConstants projection = {};
};

// For a layer that has been checked. It checks the quantization.
Result<LstmCell> choose_lstm_cell(const NodeView& view, const LstmLayer& layer, Target target);

}  // namespace plumb::ops
