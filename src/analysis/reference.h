// What a model's file means: its own operators, one by one, on the reference kernels.
//
// No pass rewrites the graph and no planner places its tensors, so their faults cannot show here.
#pragma once

#include <span>
#include <vector>

#include "ir/graph.h"
#include "plumb/model.h"
#include "runtime/values.h"
#include "text/text.h"

namespace plumb::analysis {

struct ReferenceRun {
  // The operators that the outputs need, with every shape inferred. A result that depends only on
  // constants and shapes is a constant.
  Graph graph = {};
  // By TensorId: the graph's tensors, in which the inputs and all results have their data.
  std::vector<Tensor> values = {};
};

// `inputs` have the given `shapes`. Where passes/input_shapes.h says that a fixed shape follows
// them, a RESHAPE takes up the difference in its first axis, and a TRANSPOSE_CONV grows with its
// picture.
Outcome<ReferenceRun> run_reference(Graph graph, std::span<const InputShape> shapes,
                                    std::span<const runtime::Bytes> inputs);

}  // namespace plumb::analysis
