// A folder whose every picture, recording or array is an input for a run of its own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tasks/inputs/preprocessing.h"
#include "tasks/model/described_model.h"
#include "text/text.h"

namespace plumb::tasks {

struct InputFolder {
  std::vector<std::filesystem::path> files =
      {};  // At any depth, and sorted. There is at least one.
  std::vector<std::filesystem::path> skipped = {};
};

// The suffix of its name says what kind of input a file is. One of no kind is skipped, and so is
// one of a kind that the model cannot take. If that leaves none, the refusal says why. The
// subfolders that are `results`, where the caller will write, are left out.
Outcome<InputFolder> list_inputs(const std::filesystem::path& folder, const DescribedModel& model,
                                 const Preprocessing& preprocessing,
                                 std::span<const std::string> results = {});

}  // namespace plumb::tasks
