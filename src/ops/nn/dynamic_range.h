// Layers with int8 weights and float32 data. See kernels/api/dynamic_range.h.
#pragma once

#include "ops/nn/convolution.h"

namespace plumb::ops {

bool is_dynamic_range(const ConvLayer& layer);

// Quantizes the input, convolves it, and scales the sums. `problem` is the layer's.
Status emit_dynamic_range(Lowering& lowering, const ConvLayer& layer, const ConvProblem& problem,
                          const ConvOperands& operands);

}  // namespace plumb::ops
