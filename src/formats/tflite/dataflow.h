// Establishes the invariants of Graph for one that came from a file.
#pragma once

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// Checks that ids are in range, and that each tensor is defined once and before it is read. A
// variable tensor, or one marked unsupported, needs no definition. Inputs lose any stored value,
// and an empty tensor that nothing defines becomes a constant, since a file cannot tell empty data
// from none.
Status settle_dataflow(Graph& graph);

}  // namespace plumb::formats
