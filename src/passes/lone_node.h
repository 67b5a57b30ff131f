// Computes one node by itself, with no rewrite and no memory plan.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "ops/framework/task.h"
#include "plumb/model.h"

namespace plumb::passes {

// A node without bodies, in a graph of its own, so that computing it costs the same in a model of
// any size.
class LoneNode {
 public:
  // The node has been inferred. Its inputs index `tensors`, where all that it reads are constants.
  // `target` runs here, and is not `host`.
  static Result<LoneNode, LoadError> lower(std::span<const Tensor> tensors, Node node,
                                           Target target);

  [[nodiscard]] std::int64_t multiply_adds() const;

  // The value of each output. It fails if a kernel meets an unusable index or divisor.
  [[nodiscard]] Result<std::vector<SharedBytes>> run() const;

 private:
  LoneNode() = default;

  Graph graph_;
  ops::Lowered lowered_;
};

}  // namespace plumb::passes
