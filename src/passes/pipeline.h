// Takes a graph from the way a file has it to the way it is lowered or written.
//
// First the graph is resolved: each node is checked, its shapes are inferred, and it is folded,
// which is to say computed now, if all its inputs are constants. Then the passes of passes.h
// rewrite it. A node that takes over the work of another is said to absorb it, and lists it in
// Node::fused.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"
#include "plumb/model.h"

namespace plumb::passes {

enum class Rewrites : std::uint8_t {
  none,         // Only fold constants and drop dead code, so that a file's memory plan still holds.
  expressible,  // Only make what .tflite and .circle can hold.
  all,
};

struct PassOptions {
  Rewrites rewrites = Rewrites::all;
  Target target = Target::host;  // Its kernels fold constants if they run here, else the host's.
  std::vector<InputShape> shapes = {};
};

// For a model that is compiled to run.
PassOptions pass_options(const ModelOptions& options);

// Checks the graph, infers every shape, folds constants, simplifies and drops dead code. A refusal
// lists every reason.
//
// Integer results never change, and every graph output keeps its id and its value, although it may
// become a constant. Tensors are never removed, only left unused. A second run changes nothing.
Result<void, LoadError> run_passes(Graph& graph, const PassOptions& options = {});

}  // namespace plumb::passes
