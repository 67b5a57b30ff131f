// Which of a file's metadata still holds once its graph has been rewritten.
#pragma once

#include <vector>

#include "formats/tflite/verified_file.h"
#include "formats/tflite/writer.h"

namespace plumb::formats {

// Every entry but the memory plans. One that counts operators is renumbered for `graph`.
Result<std::vector<MetadataEntry>> kept_metadata(const VerifiedFile& file, const Graph& graph);

}  // namespace plumb::formats
