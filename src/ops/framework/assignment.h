// Gives new values to tensors that keep their place: what a loop carries, the results of a branch,
// and the variables of the state.
//
// A value is best computed right in its place. That is safe if nothing reads the old value after
// the new one is begun. Any other value is copied there.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "ops/framework/task.h"

namespace plumb::ops {

// The tasks and the tensors from these positions to the end: a body, or all of a graph.
struct Block {
  std::size_t first_task = 0;
  TensorId first_tensor = 0;
};

// Performs all the assignments at once, at the end of the block. No tensor of `pinned` changes its
// place. Copies are added on behalf of `node`. Returns, for each place that changes, the tensor
// that then lies there.
std::vector<Assignment> assign(Graph& graph, Lowered& lowered, const Block& block,
                               std::span<const Assignment> assignments,
                               std::span<const TensorId> pinned, std::int32_t node);

}  // namespace plumb::ops
