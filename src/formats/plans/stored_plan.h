// Finds the memory plan among a file's metadata.
#pragma once

#include <optional>

#include "formats/tflite/verified_file.h"
#include "ir/file_plan.h"

namespace plumb::formats {

// Either table in either format; the format's own if there are both. One that cannot be decoded
// comes back with its problem, since the model runs without it.
std::optional<FilePlan> read_plan(const VerifiedFile& file, const Graph& graph);

}  // namespace plumb::formats
