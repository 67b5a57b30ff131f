#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

using Order = std::vector<std::int64_t>;

// The permutation of a TRANSPOSE that does nothing else.
std::optional<Order> order_of(Graph& graph, const Node* node) {
  if (node == nullptr || node->op != Op::transpose) return std::nullopt;
  const Tensor& input = graph.tensors[node->inputs[0]];
  if (!same_encoding(input, graph.tensors[node->outputs[0]]) || input.quant.per_channel())
    return std::nullopt;
  const int rank = input.shape.rank();
  std::optional<Order> order = integers_of(graph, *node, 1, rank);
  if (!order) return std::nullopt;
  for (std::int64_t& axis : *order) axis += axis < 0 ? rank : 0;
  return order;
}

bool merge_into_inputs(Graph& graph, const Dataflow& dataflow, Node& product) {
  bool changed = false;
  for (const std::size_t position : {0, 1}) {
    Order& merged = product.edit_options<BatchMatmulOptions>().input_orders[position];
    const Node* const transpose = dataflow.private_producer(product.inputs[position]);
    std::optional<Order> order = order_of(graph, transpose);
    // Only a matrix whose values are adjacent along one of its axes is quick to read.
    if (!order || !merged.empty() ||
        std::max(order->back(), order->end()[-2]) != std::ssize(*order) - 1) {
      continue;
    }
    merged = std::move(*order);
    product.inputs[position] = transpose->inputs[0];
    product.fused.push_back(Op::transpose);
    changed = true;
  }
  return changed;
}

bool merge_into_output(Graph& graph, Dataflow& dataflow, Node& transpose) {
  Node* const product = dataflow.private_producer(transpose.inputs[0]);
  if (product == nullptr || product->op != Op::batch_matmul) return false;
  Order& merged = product->edit_options<BatchMatmulOptions>().output_order;
  std::optional<Order> order = order_of(graph, &transpose);
  if (!order || !merged.empty() || order->back() != std::ssize(*order) - 1) return false;
  // A product that scatters its rows cannot stream. Where its left operand is the larger tensor, as
  // the weights of attention are, streaming saves more memory than this would.
  if (graph.tensors[product->inputs[0]].bytes() > 2 * graph.tensors[transpose.outputs[0]].bytes()) {
    return false;
  }
  merged = std::move(*order);
  dataflow.absorb(*product, transpose);
  return true;
}

}  // namespace

bool merge_transposes(Graph& graph, Rewrites rewrites) {
  if (rewrites != Rewrites::all) return false;
  Dataflow dataflow(graph);
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (node.op == Op::batch_matmul) changed |= merge_into_inputs(graph, dataflow, node);
    if (node.op == Op::transpose) changed |= merge_into_output(graph, dataflow, node);
  }
  return changed;
}

}  // namespace plumb::passes
