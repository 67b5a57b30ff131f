// Reads .tflite and .circle files.
#pragma once

#include <optional>

#include <cstdint>
#include "formats/plans/stored_plan.h"
#include "ir/module.h"
#include "plumb/load_error.h"

namespace plumb::formats {

struct ModelFile {
  Module module = {};  // Its constants point into the file's bytes.
  std::optional<StoredPlan> plan = {};

  // That of the first signature.
  Graph& graph() { return module.signatures[0].graph; }
  [[nodiscard]] const Graph& graph() const { return module.signatures[0].graph; }
};

// The module's first signature runs `subgraph`, whether or not the file lists one for it. The
// file's first subgraph is the model itself, and alone has a plan.
//
// Verifies the file's structure and the invariants of Graph. What is well formed but unsupported is
// marked in the graph, not refused, so that every reason can be listed at once. A fault that
// concerns only another signature is that one's refusal.
Result<ModelFile, LoadError> read_model(const SharedBytes& file, std::uint32_t subgraph = 0);

}  // namespace plumb::formats
