// Everything in a model's file that can tell what its inputs and outputs mean.
#pragma once

#include <span>

#include "formats/tflite/metadata.h"
#include "ir/graph.h"
#include "plumb/model.h"

namespace plumb::tasks {

// It borrows the graph and the tensors.
struct DescribedModel {
  SharedBytes file;
  const Graph& graph;  // As the file has it, before any pass.
  // As compiled, so with the shapes that will run.
  std::span<const TensorInfo> inputs;
  std::span<const TensorInfo> outputs;
  // Damaged metadata is an error only for a task that needs it.
  Result<formats::ModelMetadata> metadata = formats::read_metadata(file);
};

// Whether the operator's result holds the real numbers of its first input, apart from their
// arrangement and their rounding.
inline bool keeps_values(Op op) {
  return op == Op::reshape || op == Op::squeeze || op == Op::expand_dims || op == Op::transpose ||
         op == Op::quantize || op == Op::dequantize;
}

}  // namespace plumb::tasks
