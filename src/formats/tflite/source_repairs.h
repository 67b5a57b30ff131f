// What a source file says beyond its graph, for a caller that is about to rewrite it.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace plumb::formats {

// A sentence for each wrong field of `source` that is right once `graph` is written.
std::vector<std::string> repairs_by_writing(const Graph& graph, const SharedBytes& source);

// The innermost axis that `source` lets a caller resize in any input, or -1 if there is none.
int last_open_axis(const Graph& graph, const SharedBytes& source);

}  // namespace plumb::formats
