// Gives a graph's inputs other shapes than the file's.
#pragma once

#include <span>

#include "ir/graph.h"
#include "plumb/model.h"

namespace plumb::passes {

// Every other shape is stale until the graph is resolved.
Status set_input_shapes(Graph& graph, std::span<const InputShape> shapes);

// Converters write shapes into operators as constants. This makes two kinds follow their input: a
// RESHAPE that kept the batch axis, if only that has changed, and a TRANSPOSE_CONV.
// `declared` holds the file's shapes by TensorId, and the node's output still has the file's.
void follow_input_shape(Graph& graph, Node& node, std::span<const Shape> declared);

}  // namespace plumb::passes
