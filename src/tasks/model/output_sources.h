// Finds the operator that computes each of a model's outputs.
#pragma once

#include <cstddef>
#include <vector>

#include "ir/graph.h"

namespace plumb::tasks {

struct OutputSource {
  const Node* node = nullptr;  // Null for an input or a constant.
  std::size_t result = 0;      // The position among the node's outputs.

  [[nodiscard]] bool is(Op op) const { return node != nullptr && node->op == op; }
};

// By output. It looks through the operators that change only a tensor's type or shape.
std::vector<OutputSource> output_sources(const Graph& graph);

}  // namespace plumb::tasks
