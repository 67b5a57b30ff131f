// Lowers padding, for any operator that needs it.
#pragma once

#include <span>

#include "kernels/api/movement.h"
#include "ops/framework/operator.h"

namespace plumb::ops {

struct PadOperands {
  TensorId input = kAbsent;
  TensorId constant = kAbsent;  // One element.
  TensorId output = kAbsent;
};

// `axes` has an entry for each dimension of the node's first input, which gives the type.
void emit_pad(Lowering& lowering, std::span<const PadAxis> axes, PadMode mode,
              const PadOperands& operands);

}  // namespace plumb::ops
