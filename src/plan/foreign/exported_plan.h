// Plans memory for another runtime, to be written into a model file.
#pragma once

#include <cstdint>

#include "ir/file_plan.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::plan {

enum class ForeignRuntime : std::uint8_t {
  tflite_micro,     // An input lives until its last use. Scratch is the runtime's own business.
  one_interpreter,  // Inputs live for ever. Scratch lives a step before and after its use.
};

struct ForeignPlan {
  FilePlan plan = {};  // `table` is left empty.
  std::int64_t arena_bytes = 0;
};

// For a graph whose shapes are inferred and whose nodes run in their present order; the plan names
// each node by its position in `graph.nodes`. Nothing works in place, a RESHAPE copies, and every
// offset is a multiple of 16. Constants and unused tensors stay unplaced.
Result<ForeignPlan> make_file_plan(const Graph& graph, ForeignRuntime runtime);

}  // namespace plumb::plan
