#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/dtype.h"
#include "ops/framework/definition.h"
#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// An input that may be weights-only.
struct WeightsInput {
  std::size_t position = 1;
  int scale_axis =
      0;  // The one along which it may have several scales. It counts back if negative.
};

std::optional<WeightsInput> weights_input_of(const Node& node) {
  if (node.op == Op::embedding_lookup) return WeightsInput{1, 0};
  if (node.op == Op::batch_matmul) {
    return WeightsInput{1, node.options_as<BatchMatmulOptions>().adj_y ? -2 : -1};
  }
  if (node.op == Op::gather) {
    return node.options_as<GatherOptions>() == GatherOptions() ? std::optional(WeightsInput{0, 0})
                                                               : std::nullopt;
  }
  const std::optional<ops::WeightRoles>& roles = ops::definition_of(node.op).roles.weights;
  if (!roles || !roles->takes_weights_only) return std::nullopt;
  return WeightsInput{roles->filter, roles->channel_axis};
}

// By TensorId: the 8-bit constant that DEQUANTIZE turns into this float32, or kAbsent.
std::vector<TensorId> find_quantized_sources(const Graph& graph) {
  std::vector<TensorId> sources(graph.tensors.size(), kAbsent);
  for (const Node& node : graph.nodes) {
    if (node.op != Op::dequantize || node.inputs.size() != 1 || node.inputs[0] == kAbsent ||
        node.outputs.size() != 1) {
      continue;
    }
    const Tensor& source = graph.tensors[node.inputs[0]];
    const Tensor& result = graph.tensors[node.outputs[0]];
    if (source.is_constant() && is_8bit(source.type) && source.quant.states_scale() &&
        source.shape.rank() >= 2 && result.type == DType::float32 && result.unsupported.empty() &&
        node.unsupported.empty()) {
      sources[node.outputs[0]] = node.inputs[0];
    }
  }
  return sources;
}

bool takes(const Graph& graph, const Node& node, const WeightsInput& input, const Tensor& weights) {
  const auto is_float16 = [&](TensorId id) {
    return id != kAbsent && graph.tensors[id].type == DType::float16;
  };
  if (node.outputs.size() != 1 || graph.tensors[node.outputs[0]].type != DType::float32 ||
      std::ranges::any_of(node.inputs, is_float16)) {
    return false;
  }
  if (weights.quant.block_size != 0) return ops::definition_of(node.op).traits.takes_blocks;
  const int axis = input.scale_axis + (input.scale_axis < 0 ? weights.shape.rank() : 0);
  return !weights.quant.per_channel() || weights.quant.axis == axis;
}

}  // namespace

void keep_weights_quantized(Graph& graph, Rewrites rewrites) {
  const std::vector<TensorId> sources = find_quantized_sources(graph);
  // The source may also be read as integers, so each gets a marked twin.
  std::map<TensorId, TensorId> twins;
  for (Node& node : graph.nodes) {
    const std::optional<WeightsInput> input = weights_input_of(node);
    if (!input || node.input(input->position) == kAbsent) continue;
    const TensorId source = sources[node.inputs[input->position]];
    if (source == kAbsent || !takes(graph, node, *input, graph.tensors[source])) continue;
    // tflite-micro would dequantize into its arena on every run, so a file gets floats for int8.
    if (rewrites == Rewrites::expressible && graph.tensors[source].encoding == Encoding::plain)
      continue;
    const auto [twin, is_new] = twins.try_emplace(source);
    if (is_new) {
      Tensor marked = graph.tensors[source];
      marked.weights_only = true;
      twin->second = graph.add(std::move(marked));
    }
    node.inputs[input->position] = twin->second;
    node.fused.push_back(Op::dequantize);
  }
}

void spell_out_dequantization(Graph& graph) {
  std::map<TensorId, TensorId> reals;
  std::vector<Node> nodes;
  for (Node& node : graph.nodes) {
    for (TensorId& input : node.inputs) {
      if (input == kAbsent || !graph.tensors[input].weights_only) continue;
      const auto [real, is_new] = reals.try_emplace(input);
      if (is_new) {
        const Tensor& weights = graph.tensors[input];
        real->second = graph.add({weights.name + "/dequantized", DType::float32, weights.shape});
        nodes.push_back(derived_node(node, Op::dequantize, {input}, {real->second}));
      }
      input = real->second;
      std::erase(node.fused, Op::dequantize);
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
  for (const auto& entry : reals) graph.tensors[entry.first].weights_only = false;
}

}  // namespace plumb::passes
