// Turns a graph into a Program.
//
// A task is a kernel call whose tensors have no address yet, and a layer is one that has been
// placed. A step is one layer, or a chain of layers that take turns. A plan says what the steps
// are, and where in the arena everything lies.
//
//   1. Each operator is lowered to tasks (ops/).
//   2. The tasks are ordered (schedule/order.h), which gives each tensor a lifetime (workload.h).
//   3. They are grouped into steps (schedule/plan_for_speed.h or schedule/plan_for_memory.h), and
//      each chain gets a schedule of rows (schedule/row_schedule.h).
//   4. Tensors, rings and scratch get their offsets (arena/). A search may go back to 3.
//   5. The tasks become layers, and the constants are packed (emit.h).
//
// A plan that a file carries takes the place of 2 to 4 (foreign/).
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

// The min `arena_limit` with which `make_program` accepts the graph, given the other options.
Result<std::int64_t, LoadError> min_arena_limit(Graph& graph, ModelOptions options);

}  // namespace plumb::plan
