#include <algorithm>
#include <utility>
#include <vector>

#include "ops/control/bodies.h"
#include "passes/bodies.h"
#include "passes/passes.h"

namespace plumb::passes {
namespace {

std::vector<bool> drop_dead_nodes(Graph& graph);

// For each of `ids`, its entry in `marks`.
std::vector<bool> marks_of(const std::vector<TensorId>& ids, const std::vector<bool>& marks) {
  std::vector<bool> chosen(ids.size());
  for (std::size_t k = 0; k < ids.size(); ++k) chosen[k] = marks[ids[k]];
  return chosen;
}

void add_marks(std::vector<bool>& marks, const std::vector<bool>& more) {
  for (std::size_t k = 0; k < marks.size(); ++k) marks[k] = marks[k] || more[k];
}

// Marks, besides the carried values that are marked already, all that those or the body's effects
// depend on, over any number of iterations.
void mark_what_is_carried_for(const Graph& body, std::vector<bool>& is_carried) {
  constexpr std::size_t kNone = -1;
  std::vector<std::size_t> producers(body.tensors.size(), kNone);
  std::vector<std::size_t> positions(body.tensors.size(), kNone);
  std::vector<TensorId> pending;
  std::vector<bool> is_node_reached(body.nodes.size());
  const auto reach_node = [&](std::size_t index) {
    if (is_node_reached[index]) return;
    is_node_reached[index] = true;
    pending.insert(pending.end(), body.nodes[index].inputs.begin(), body.nodes[index].inputs.end());
  };
  for (std::size_t index = 0; index < body.nodes.size(); ++index) {
    for (const TensorId id : body.nodes[index].outputs) producers[id] = index;
    if (has_effects(body, body.nodes[index])) reach_node(index);
  }
  for (std::size_t k = 0; k < is_carried.size(); ++k) {
    positions[body.inputs[k]] = k;
    if (is_carried[k]) pending.push_back(body.outputs[k]);
  }
  while (!pending.empty()) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (id == kAbsent || body.tensors[id].is_constant()) continue;
    if (producers[id] != kNone) reach_node(producers[id]);
    if (const std::size_t k = positions[id]; k != kNone && !is_carried[k]) {
      is_carried[k] = true;
      pending.push_back(body.outputs[k]);
    }
  }
}

// `is_needed` is by TensorId of the graph that holds the node.
void drop_dead_code_in_bodies(Node& node, const std::vector<bool>& is_needed) {
  if (!ops::is_control_flow(node) || !ops::check_body_arity(node)) {
    for (Graph& body : node.bodies) drop_dead_nodes(body);
    return;
  }
  const auto inputs_in_use = [](Graph& body) {
    return marks_of(body.inputs, drop_dead_nodes(body));
  };
  if (node.op == Op::if_else) {
    keep_results_of_branches(node, marks_of(node.outputs, is_needed));
    std::vector<bool> is_used = inputs_in_use(node.bodies[0]);
    add_marks(is_used, inputs_in_use(node.bodies[1]));
    keep_arguments(node, is_used);
    return;
  }
  std::vector<bool> is_carried = marks_of(node.outputs, is_needed);
  add_marks(is_carried, inputs_in_use(node.bodies[0]));
  mark_what_is_carried_for(node.bodies[1], is_carried);
  keep_arguments(node, is_carried);
  drop_dead_nodes(node.bodies[1]);
}

// Returns, by TensorId, whether a tensor is still needed.
std::vector<bool> drop_dead_nodes(Graph& graph) {
  std::vector<bool> is_needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) is_needed[id] = true;
  for (const StateTensors& state : graph.states) is_needed[state.after] = true;
  const auto must_compute = [&](TensorId id) {
    return is_needed[id] && !graph.tensors[id].is_constant();
  };

  // The nodes that stay are gathered at the end, so that none moves unless a later one goes.
  auto kept = graph.nodes.rbegin();
  for (auto node = kept; node != graph.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, must_compute) && !has_effects(graph, *node)) continue;
    drop_dead_code_in_bodies(*node, is_needed);
    for (const TensorId id : node->inputs) {
      if (id != kAbsent) is_needed[id] = true;
    }
    if (kept != node) *kept = std::move(*node);
    ++kept;
  }
  graph.nodes.erase(graph.nodes.begin(), kept.base());

  for (std::size_t id = 0; id < is_needed.size(); ++id) {
    if (!is_needed[id]) graph.tensors[id].data = {};
  }
  return is_needed;
}

}  // namespace

void drop_dead_code(Graph& graph) { drop_dead_nodes(graph); }

}  // namespace plumb::passes
