// Lowers a graph, orders the tasks, places their tensors and makes the Program.
#pragma once

#include <optional>

#include "ir/file_plan.h"
#include "ir/graph.h"
#include "plumb/model.h"
#include "program/program.h"

namespace plumb::plan {

// The graph has been through the passes, and `options.target` is resolved. `file_plan` is what the
// model's file carries. It may add tensors to the graph.
Result<Program, LoadError> make_program(Graph& graph, const std::optional<FilePlan>& file_plan,
                                        const ModelOptions& options);

}  // namespace plumb::plan
