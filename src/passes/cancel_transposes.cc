#include <algorithm>
#include <optional>
#include <vector>

#include "passes/matrix_tracing.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// Real models have a function and a few reshapes between the two. The limit keeps the time linear.
constexpr std::size_t kMaxPathNodes = 8;

// Whether a node does the same to an element wherever that lies.
bool ignores_order(const Graph& graph, const Node& node) {
  return only_reshapes(node.op) ||
         (ops::definition_of(node.op).traits.elementwise && node.inputs.size() == 1 &&
          !graph.tensors[node.inputs[0]].quant.per_channel() &&
          !graph.tensors[node.outputs[0]].quant.per_channel());
}

// The nodes from `last` back to an earlier TRANSPOSE, if nothing else sees the order that it makes.
std::vector<Node*> path_to_transpose(const Graph& graph, const Dataflow& flow, Node& last) {
  std::vector<Node*> path = {&last};
  while (path.size() < kMaxPathNodes) {
    Node* const node = flow.private_producer(path.back()->inputs[0]);
    if (node == nullptr) break;
    path.push_back(node);
    if (node->op == Op::transpose) return path;
    if (!ignores_order(graph, *node)) break;
  }
  return {};
}

bool undoes(const Match& match, const Node& last, const Node& first) {
  const std::int64_t elements = match.tensor(last.outputs[0]).shape.elements();
  if (elements == 0) return false;
  std::optional<TracedMatrices> traced = TracedMatrices::dense(1, 1, elements);
  for (const Node* const node : {&last, &first}) {
    if (traced) traced = traced->within(transposed_input(match, *node));
  }
  return traced && traced->columns.axes.size() <= 1;
}

}  // namespace

bool cancel_transposes(Graph& graph, Rewrites rewrites) {
  const auto is_transpose = [](const Node& node) { return node.op == Op::transpose; };
  if (rewrites != Rewrites::all || std::ranges::none_of(graph.nodes, is_transpose)) return false;
  const Dataflow flow(graph);
  const Match match(graph);
  bool changed = false;
  // From the end, so that no later path runs into the tensors that are added.
  for (auto last = graph.nodes.rbegin(); last != graph.nodes.rend(); ++last) {
    if (!is_transpose(*last)) continue;
    const std::vector<Node*> path = path_to_transpose(graph, flow, *last);
    if (path.empty() || !undoes(match, *last, *path.back())) continue;
    // The tensors on the way get other values, and so other ids.
    for (std::size_t k = 1; k < path.size(); ++k) {
      path[k - 1]->inputs[0] = path[k]->outputs[0] = graph.add(graph.tensors[path[k]->outputs[0]]);
    }
    make_reshape(graph, *last);
    make_reshape(graph, *path.back());
    changed = true;
  }
  return changed;
}

}  // namespace plumb::passes
