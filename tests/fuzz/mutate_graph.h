// Random changes to a graph that usually leave a well-formed file, so that a fuzzer gets past the
// reader to the operators, the passes, the planner and the kernels.
#pragma once

#include "ir/graph.h"

namespace plumb::fuzz {

void mutate_graph(Graph& graph, unsigned seed);

// Appends `tail`, with its first input fed from one of `graph`'s activations.
void splice_graphs(Graph& graph, const Graph& tail, unsigned seed);

}  // namespace plumb::fuzz
