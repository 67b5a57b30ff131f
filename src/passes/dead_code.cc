#include <algorithm>
#include <utility>
#include <vector>

#include "passes/passes.h"

namespace plumb::passes {

void drop_dead_code(Graph& graph) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) needed[id] = true;
  const auto must_compute = [&](TensorId id) {
    return needed[id] && !graph.tensors[id].is_constant();
  };

  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    // A node without results is there for a side effect, such as assigning a variable.
    if (!node->outputs.empty() && std::ranges::none_of(node->outputs, must_compute)) continue;
    for (const TensorId id : node->inputs) {
      if (id != kAbsent) needed[id] = true;
    }
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);

  for (std::size_t id = 0; id < needed.size(); ++id) {
    if (!needed[id]) graph.tensors[id].data = {};
  }
}

}  // namespace plumb::passes
