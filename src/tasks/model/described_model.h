// Everything in a model's file that can tell what its inputs and outputs mean.
#pragma once

#include <span>

#include <vector>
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
  // Damaged metadata is an error only for a task that needs it. It describes the first subgraph.
  Result<formats::ModelMetadata> metadata =
      graph.file_subgraph == 0
          ? formats::read_metadata(file)
          : formats::ModelMetadata{.inputs = std::vector<formats::TensorMetadata>(inputs.size()),
                                   .outputs = std::vector<formats::TensorMetadata>(outputs.size())};
};

}  // namespace plumb::tasks
