// Computes an operator when compiling, with the kernels that would compute it at run time.
#pragma once

#include <cstdint>

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::passes {

// How much larger than its operands a folded result may be.
enum class Growth : std::uint8_t { small, any };

// It has budgets of memory and time, for all that it folds.
class ConstantFolder {
 public:
  // `target` need not run here.
  explicit ConstantFolder(Target target);

  // Raises the budget of memory in proportion to the constants of a graph and its bodies.
  void add_constants_of(const Graph& graph);

  // Makes an inferred node's outputs constants if they depend only on constants and shapes, unless
  // that would make the model much larger or take long. It fails where running the node would.
  Status fold(Graph& graph, const Node& node, Growth growth = Growth::small);

 private:
  Target target_;
  std::int64_t bytes_left_;
  std::int64_t multiply_adds_left_;
};

}  // namespace plumb::passes
