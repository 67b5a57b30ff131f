// What matters to other runtimes, and not to Plumb, in a model that is about to be written.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace plumb::formats {

// Gives each convolution a bias, and spells every other absent operand in the way that TFLite,
// tflite-micro and ONE all accept. `graph` is resolved. Returns a sentence for each bias.
std::vector<std::string> repair_operands(Graph& graph);

// A sentence for each wrong field of `source` that is right once `graph` is written.
std::vector<std::string> repairs_by_writing(const Graph& graph, const SharedBytes& source);

// The innermost axis that `source` lets a caller resize in any input; -1 if there is none.
int last_open_axis(const Graph& graph, const SharedBytes& source);

// A sentence for each operator that Plumb runs and TFLite's own kernels do not.
std::vector<std::string> beyond_tflite(const Graph& graph);

}  // namespace plumb::formats
