// Decodes the memory plan that a model file carries, in either runtime's table.
#pragma once

#include "formats/plans/stored_plan.h"
#include "ir/file_plan.h"
#include "ir/graph.h"

namespace plumb::plan {

// `graph` is as the file has it, before any pass. A table that cannot be decoded comes back with
// its problem and is no error, since the model runs without it.
FilePlan decode_plan(const formats::StoredPlan& stored, const Graph& graph);

}  // namespace plumb::plan
