// Fits an array to a model's input.
#pragma once

#include "tasks/inputs/input_value.h"
#include "tasks/inputs/npy.h"

namespace plumb::tasks {

// Converts only where the meaning is certain: axes of size 1 may come and go, floats are real
// values, and integers that are not quantized may change their width.
Outcome<InputValue> array_input(Array array, const TensorInfo& tensor);

}  // namespace plumb::tasks
