// Which of a file's metadata still holds once its graph has been rewritten.
#pragma once

#include <vector>

#include "formats/tflite/verified_file.h"
#include "formats/tflite/writer.h"

namespace plumb::formats {

// Every entry but the memory plans and the control dependencies, which describe the old graph.
// ONE's table of each operator's origins is renumbered for `graph`.
Result<std::vector<MetadataEntry>> kept_metadata(const VerifiedFile& file, const Graph& graph);

}  // namespace plumb::formats
