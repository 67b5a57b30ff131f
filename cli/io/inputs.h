// Gathers a model's inputs from the files that the user names.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common.h"
#include "cli/preprocessing.h"

namespace plumb::cli {

struct InputOrigin {
  std::string file = {};                // Empty for random values.
  std::vector<std::string> steps = {};  // What was done to its contents.
};

// Both in the model's order.
struct Inputs {
  std::vector<runtime::Bytes> values = {};
  std::vector<InputOrigin> origins = {};
};

// The position of the tensor that has this name or, failing that, this position. `role` is "input"
// or "output".
Outcome<std::size_t> find_tensor(std::span<const TensorInfo> tensors, std::string_view role,
                                 std::string_view key);

// Each of `given` is NAME=FILE, or a FILE for the first input that has none.
Outcome<Inputs> read_inputs(std::span<const TensorInfo> tensors, std::span<const std::string> given,
                            const Preprocessing& preprocessing);

}  // namespace plumb::cli
