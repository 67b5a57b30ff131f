// Replaces the six roundings of an 8-bit ADD or SUB by one, where that changes no result.
#pragma once

#include <optional>

#include "kernels/api/binary.h"

namespace plumb::ops {

// Proved on all 65,536 pairs of inputs. Nothing if the closest linear formula misses one.
std::optional<LinearSumConstants> find_linear_sum(const QuantizedBinaryConstants& sum, DType type);

}  // namespace plumb::ops
