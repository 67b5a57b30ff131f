// Checks every node, infers every shape and folds constants, in one walk: a shape may need a value
// that needs a shape.
#pragma once

#include <span>

#include "ir/graph.h"
#include "plumb/model.h"

namespace plumb::passes {

// A folded node stays in the graph, with constant outputs, until dead code is dropped. On failure,
// the error lists every reason that does not merely follow from another.
Result<void, LoadError> resolve_graph(Graph& graph, std::span<const InputShape> shapes = {},
                                      Target target = Target::host);

}  // namespace plumb::passes
