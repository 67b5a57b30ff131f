// The contents of tensors, outside any arena.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <cstdint>
#include <string>
#include "plumb/model.h"

namespace plumb::runtime {

using Bytes = std::vector<std::byte>;

// The elements as they are stored, without applying a scale. A complex one gives both its parts.
std::vector<double> stored_values(DType type, ConstBuffer bytes);

// The number that a stored element stands for.
double real_value(const TensorInfo& tensor, double stored);

// As in "int8 1x49x10x1, scale 0.5847, zero point 83".
std::string describe_type(const TensorInfo& tensor);

// The same on every run and machine: quantized types fill their range and floats lie in [-1, 1).
// Wider integers may be indices, so they are 0. Each `step` has other values.
std::vector<Bytes> random_inputs(std::span<const TensorInfo> inputs, std::uint32_t step = 0);

}  // namespace plumb::runtime
