// A whole model: the graphs that a caller can run, and the variables that they share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "plumb/load_error.h"

namespace plumb::inline ir {

// What a signature calls one of its graph's inputs or outputs.
struct EndName {
  std::string name = {};
  std::size_t position = 0;  // In Graph::inputs or Graph::outputs.
};

// One way to run a model.
struct Signature {
  std::string key = {};  // Empty if the file lists no signature for this graph.
  Graph graph = {};
  // In the file's order, which need not be the graph's. An input or an output may have no name.
  std::vector<EndName> input_names = {};
  std::vector<EndName> output_names = {};
  // Why it cannot run. Its graph is then of no use, but the other signatures are unaffected.
  std::optional<LoadError> refusal = {};
};

struct Module {
  std::vector<Signature> signatures = {};  // The first runs the file's first subgraph.
  // By VariableId. Once the passes have run, each has its type, shape and quantization, and its
  // initial value as its data. One that no signature uses is then empty.
  std::vector<Tensor> variables = {};
};

}  // namespace plumb::inline ir
