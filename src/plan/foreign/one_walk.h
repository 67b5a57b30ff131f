// The nodes of the graph that ONE builds from a file, in the order that keys its execution plan.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace plumb::plan {

struct OneNode {
  enum class Kind : std::uint8_t {
    input,
    constant,
    operation,
    result,       // One result of an operator of a kind that can have several.
    output,       // Marks a graph output.
    placeholder,  // Stands for an absent operand.
  };

  Kind kind = Kind::placeholder;
  TensorId tensor = kAbsent;        // The tensor that it stores, or that an output marks.
  std::int32_t operation = -1;      // For an operation or a result, a position in Graph::nodes.
  std::int64_t constant_bytes = 0;  // ONE also makes constants that are not tensors of the file.
};

// Depth first from the last output, each node after its operands. What no output needs is left out.
std::vector<OneNode> walk_as_one_does(const Graph& graph);

}  // namespace plumb::plan
