// Compiles and runs the graphs of tests.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/compile.h"
#include "support/graph_builder.h"

namespace plumb::test {

using SharedModel = std::shared_ptr<const runtime::CompiledModel>;

// Integers must be equal, and floats within the bound that the manual states.
bool agree(DType type, ConstBuffer actual, const Bytes& expected);

// Throws if the graph is refused.
SharedModel compiled(const Graph& graph, const ModelOptions& options = {},
                     const std::optional<FilePlan>& plan = {});

// The message with which the graph is refused; empty if it is not.
std::string refusal_of(const Graph& graph, const ModelOptions& options = {},
                       const std::optional<FilePlan>& plan = {});

// A plan that gives every tensor bytes of its own.
FilePlan spacious_plan(const Graph& graph);

// On `random_inputs(graph)`.
Tensors outputs_of(const SharedModel& model, const Graph& graph);

// On the reference kernels, with no rewrite, no view and no reuse of memory.
Tensors unplanned_outputs(const Graph& graph);

// Runs in a poisoned arena and then on buffers of its own, and compares with `expected`.
void expect_outputs(const SharedModel& model, const Graph& graph, const Tensors& expected);

}  // namespace plumb::test
