// Computes an operator when compiling, with the kernels that would compute it at run time.
#pragma once

#include <cstdint>

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::passes {

class ConstantFolder {
 public:
  // `target` need not run here.
  ConstantFolder(Graph& graph, Target target);

  // Makes an inferred node's outputs constants if they depend only on constants and shapes, unless
  // that would make the model much larger or take long. It fails where running the node would.
  Status fold(const Node& node);

 private:
  Graph& graph_;
  Target target_;
  std::int64_t bytes_left_ = 0;
  std::int64_t multiply_adds_left_;
};

}  // namespace plumb::passes
