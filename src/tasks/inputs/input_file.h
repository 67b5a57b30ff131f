// Reads a file of any kind that can be a model's input.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tasks/inputs/input_value.h"
#include "tasks/inputs/preprocessing.h"
#include "tasks/model/described_model.h"

namespace plumb::tasks {

// The kind of file is recognized by its contents. `tensor` is the input at `position`, or a stack
// of several such, which only an array can fill.
Outcome<InputValue> decode_input(const SharedBytes& file, const DescribedModel& model,
                                 std::size_t position, const TensorInfo& tensor,
                                 const Preprocessing& preprocessing);

}  // namespace plumb::tasks
