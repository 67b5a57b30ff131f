// The scratch that ONE's interpreter expects a plan to give each operator.
//
// The interpreter takes an offset from the plan and never checks how much room lies there. A plan
// does not say which platform it is for, so each operator gets the most that ONE's own planner
// gives it on any: Linux, a plain microcontroller, or one with CMSIS-NN.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace plumb::plan {

// `node` has been inferred. Most operators need 0 bytes.
std::int64_t one_scratch_bytes(const Graph& graph, const Node& node);

// Where each of the operator's areas starts, within those bytes.
std::vector<std::int64_t> one_scratch_areas(const Graph& graph, const Node& node);

}  // namespace plumb::plan
