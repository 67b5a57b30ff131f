// Gathers a model's inputs from the files that the user names.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/sequence.h"
#include "cli/arguments.h"
#include "cli/common.h"
#include "tasks/inputs/input_folder.h"
#include "tasks/inputs/input_value.h"
#include "tasks/predictions/output_reading.h"

namespace plumb::cli {

struct InputOrigin {
  std::string file = {};                // Empty for random values.
  std::vector<std::string> steps = {};  // What was done to its contents.
};

struct Inputs {
  // Both in the model's order.
  std::vector<runtime::Bytes> values = {};
  std::vector<InputOrigin> origins = {};
  tasks::Original original = {};  // The first picture, or the recording.
};

// The position of the tensor that has this name or, failing that, this position. `role` is "input"
// or "output".
Outcome<std::size_t> find_tensor(std::span<const TensorInfo> tensors, std::string_view role,
                                 std::string_view key);

// The positions of the outputs that `keys` name, or of all if there are no keys.
Outcome<std::vector<std::size_t>> select_outputs(std::span<const TensorInfo> outputs,
                                                 std::span<const std::string> keys);

// What the arguments say about reading a model's outputs.
Outcome<tasks::ReadingOptions> reading_options(const Arguments& arguments,
                                               std::span<const TensorInfo> outputs);

// The first folder among the `given` inputs, if there is one.
Outcome<std::optional<std::string>> find_input_folder(std::span<const TensorInfo> tensors,
                                                      std::span<const std::string> given);

// Says on standard error how many files were skipped, if any were.
void complain_of_skipped(const tasks::InputFolder& folder);

// Each of `given` is NAME=FILE, or a FILE for the first input that has none. A file that is
// given twice is read once, so any may be a pipe.
Outcome<Inputs> read_inputs(const tasks::DescribedModel& model, std::span<const std::string> given,
                            const tasks::Preprocessing& preprocessing,
                            const analysis::Sequence& sequence = {});

}  // namespace plumb::cli
