#include <algorithm>
#include <optional>

#include "core/dtype.h"
#include "ops/framework/definition.h"
#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

bool has_name_in_files(const Activation& activation) {
  return activation == Activation::relu() || activation == Activation::relu6() ||
         activation == Activation::relu_n1_to_1();
}

}  // namespace

bool fuse_activations(Graph& graph, Rewrites rewrites) {
  Dataflow flow(graph);
  bool changed = false;
  for (Node& node : graph.nodes) {
    const std::optional<Activation> bounds = ops::definition_of(node.op).traits.clamp;
    Node* const producer = bounds ? flow.private_producer(node.inputs[0]) : nullptr;
    if (producer == nullptr) continue;
    const ops::OpDefinition& definition = ops::definition_of(producer->op);
    if (!definition.traits.takes_activation) continue;
    // Between different scales a RELU also requantizes, and two roundings are not one.
    const Tensor& input = graph.tensors[node.inputs[0]];
    if (!same_encoding(input, graph.tensors[node.outputs[0]])) continue;
    if (input.type != DType::float32 && !is_quantized(input.type)) continue;

    Activation& activation = producer->activation;
    const Activation both = Activation::clamp(std::max(activation.lower, bounds->lower),
                                              std::min(activation.upper, bounds->upper));
    const bool is_expressible =
        definition.portability.may_gain_activation && has_name_in_files(both);
    if (rewrites == Rewrites::expressible && !is_expressible) continue;
    activation = both;
    flow.absorb(*producer, node);
    changed = true;
  }
  return changed;
}

}  // namespace plumb::passes
