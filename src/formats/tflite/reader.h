// Reads .tflite and .circle files.
#pragma once

#include <optional>

#include "formats/plans/stored_plan.h"
#include "ir/graph.h"
#include "plumb/load_error.h"

namespace plumb::formats {

struct ModelFile {
  Graph graph = {};  // Its constants point into the file's bytes.
  std::optional<StoredPlan> plan = {};
};

// Reads one of the file's graphs, of which the first is the model itself and alone has a plan.
//
// Verifies the file's structure and the invariants of Graph. What is well formed but unsupported is
// marked in the graph, not refused, so that every reason can be listed at once.
Result<ModelFile, LoadError> read_model(const SharedBytes& file, std::uint32_t subgraph = 0);

}  // namespace plumb::formats
