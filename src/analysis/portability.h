// What matters to other runtimes, and not to Plumb, in a graph that is about to be written. Every
// function takes a graph that has been through the passes, and returns sentences for the user.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace plumb::analysis {

// Gives the scales that other runtimes would ignore operators and biases of their own, as
// ops/framework/stated_scales.h explains. The new operators may open the way for a pass.
std::vector<std::string> repair_scales(Graph& graph);

// Spells absent operands in the way that TFLite, tflite-micro and ONE all accept, and declares an
// int32 bias where TFLite would assume int64.
std::vector<std::string> repair_operands(Graph& graph);

// Names each operator that TFLite's own kernels do not compute as Plumb does.
std::vector<std::string> beyond_tflite(Graph& graph);

}  // namespace plumb::analysis
