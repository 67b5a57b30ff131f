#include <algorithm>
#include <optional>

#include "core/dtype.h"
#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

std::optional<Activation> bounds_of(Op op) {
  switch (op) {
    case Op::relu:
      return Activation::relu();
    case Op::relu6:
      return Activation::relu6();
    case Op::relu_n1_to_1:
      return Activation::relu_n1_to_1();
    case Op::relu_0_to_1:
      return Activation::clamp(0, 1);
    default:
      return std::nullopt;
  }
}

bool takes_activation(Op op) {
  return is_convolution(op) || op == Op::fully_connected || op == Op::add || op == Op::sub ||
         op == Op::mul || op == Op::average_pool_2d || op == Op::max_pool_2d;
}

bool has_name_in_files(const Activation& activation) {
  return activation == Activation::relu() || activation == Activation::relu6() ||
         activation == Activation::relu_n1_to_1();
}

}  // namespace

bool fuse_activations(Graph& graph, Rewrites rewrites) {
  Dataflow flow(graph);
  bool changed = false;
  for (Node& node : graph.nodes) {
    const std::optional<Activation> bounds = bounds_of(node.op);
    Node* const producer = bounds ? flow.private_producer(node.inputs[0]) : nullptr;
    if (producer == nullptr || !takes_activation(producer->op)) continue;
    // Between different scales a RELU also requantizes, and two roundings are not one.
    const Tensor& input = graph.tensors[node.inputs[0]];
    if (!same_encoding(input, graph.tensors[node.outputs[0]])) continue;
    if (input.type != DType::float32 && !is_quantized(input.type)) continue;

    Activation& activation = producer->options.activation;
    const Activation both = Activation::clamp(std::max(activation.lower, bounds->lower),
                                              std::min(activation.upper, bounds->upper));
    if (rewrites == Rewrites::expressible && !has_name_in_files(both)) continue;
    activation = both;
    flow.absorb(*producer, node);
    changed = true;
  }
  return changed;
}

}  // namespace plumb::passes
