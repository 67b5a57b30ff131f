// Gathers a model's inputs from the files that the user names.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/sequence.h"
#include "cli/common.h"
#include "tasks/inputs/preprocessing.h"
#include "tasks/model/described_model.h"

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

// The positions of the outputs that `keys` name, or of all if there are no keys.
Outcome<std::vector<std::size_t>> select_outputs(std::span<const TensorInfo> outputs,
                                                 std::span<const std::string> keys);

// Each of `given` is NAME=FILE, or a FILE for the first input that has none. A file that is
// given twice is read once, so any may be a pipe.
Outcome<Inputs> read_inputs(const tasks::DescribedModel& model, std::span<const std::string> given,
                            const tasks::Preprocessing& preprocessing,
                            const analysis::Sequence& sequence = {});

}  // namespace plumb::cli
