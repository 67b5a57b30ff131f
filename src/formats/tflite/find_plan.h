// Finds the memory plan among a file's metadata.
#pragma once

#include <optional>

#include "formats/plans/stored_plan.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {

// Either table in either format, and the format's own if there are both.
std::optional<StoredPlan> find_plan(const VerifiedFile& file);

}  // namespace plumb::formats
