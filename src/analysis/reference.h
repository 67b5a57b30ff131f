// What a model's file means: its own operators, one by one, on the reference kernels.
//
// No pass rewrites the graph and no planner places its tensors, so their faults cannot show here.
// As in TFLite, variables are read and assigned, branches are taken and loops are repeated as the
// run goes, and a shape may follow the data.
#pragma once

#include <span>
#include <vector>

#include "ir/module.h"
#include "passes/input_shapes.h"
#include "plumb/model.h"
#include "runtime/values.h"
#include "text/text.h"

namespace plumb::analysis {

struct ReferenceValue {
  Tensor tensor = {};  // With its data, unless nothing has computed it.
  // An inexact float lies on the way to it, so that its bytes depend on the target.
  bool is_inexact = false;
  bool is_constant = false;  // It depends only on constants and shapes.
};

struct ReferenceRun {
  // The operators that ran, as a graph without state or bodies in which every shape is inferred.
  // The signature's tensors keep their ids, and those of its bodies follow, once for each time that
  // the body is traced. What came from a variable or across the edge of a body is an input.
  Graph trace = {};
  // Both by TensorId of the trace.
  std::vector<ReferenceValue> values = {};
  std::vector<TensorId> file_ids = {};  // The tensor's index in its own subgraph.
  // Both by VariableId.
  std::vector<ReferenceValue> variables_before = {};
  std::vector<ReferenceValue> variables_after = {};
};

class Reference {
 public:
  // It runs the module's first signature, whose inputs get the given `shapes`. Where
  // passes/input_shapes.h says that a fixed shape follows them, a RESHAPE takes up the difference
  // in its first axis, and a TRANSPOSE_CONV grows with its picture.
  //
  // `defaults` are Module::variables as the passes leave them. They serve only for a variable that
  // has no initializer, or that has followed a new batch size: TFLite would run neither.
  static Outcome<Reference> create(const Module& module, std::span<const InputShape> shapes,
                                   std::span<const Tensor> defaults);

  // The variables keep their values from one run to the next.
  Outcome<ReferenceRun> run(std::span<const runtime::Bytes> inputs);

 private:
  Reference() = default;

  Graph graph_;
  passes::Originals originals_;  // Empty unless the inputs are resized.
  std::vector<ReferenceValue> variables_;
};

}  // namespace plumb::analysis
