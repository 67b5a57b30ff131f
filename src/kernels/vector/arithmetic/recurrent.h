// The vector kernels of recurrent layers. See kernels/api/recurrent.h.
//
// Each needs at least a vector of units, and SVDF also a vector of values for each unit. They end
// an array with a vector that overlaps the one before, and so have no loop for a remainder.
#pragma once

#include "kernels/vector/common/entry.h"

namespace plumb {

PLUMB_DECLARE_VECTOR_KERNEL(rnn_cell);
PLUMB_DECLARE_VECTOR_KERNEL(gru_cell);
PLUMB_DECLARE_VECTOR_KERNEL(lstm_cell_float);
PLUMB_DECLARE_VECTOR_KERNEL(lstm_cell_int8);
PLUMB_DECLARE_VECTOR_KERNEL(svdf_float);
PLUMB_DECLARE_VECTOR_KERNEL(svdf_integer);

}  // namespace plumb
