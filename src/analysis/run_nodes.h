// Runs the nodes of a graph on a target and keeps every result.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/runner.h"

namespace plumb::analysis {

using Compiler =
    std::function<Outcome<runtime::SharedModel>(formats::ModelFile, const ModelOptions&)>;

// Gives each output of a run its type and its shape.
std::vector<Tensor> as_tensors(const runtime::CompiledModel& model,
                               std::vector<runtime::Bytes> outputs);

// Returns the tensors of an inferred graph without variables, with the data that the target
// computes for them. The nodes are neither fused nor chained.
//
// `given` has the values of the graph's inputs. Where `is_overridden` marks a result, its readers
// get the value in `given` too, in place of the computed one. Both are indexed by TensorId, and
// what lies past the end of `is_overridden` is not marked.
//
// Compiling for an emulated target is slow, so as many nodes as fit in memory make one model.
Outcome<std::vector<Tensor>> run_nodes(const Graph& graph, std::span<const Tensor> given,
                                       const std::vector<bool>& is_overridden,
                                       const ModelOptions& options, const Compiler& compile);

}  // namespace plumb::analysis
