#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "core/dtype.h"
#include "ops/framework/definition.h"
#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// Adding a large number rounds away the low bits of a float, and some models round to a whole
// number that way. A bias that absorbed the number and then its opposite would keep those bits. Up
// to this size they are worth at most 2^-15, a third of the tolerance for floats.
constexpr float kMaxShift = 512;

// y = scale * x + shift, for one channel.
struct Affine {
  float scale = 1;
  float shift = 0;
};

std::vector<float> floats_of(const Tensor& tensor) {
  std::vector<float> values(tensor.shape.elements());
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    values[i] = load<float>(tensor.data.bytes.data(), i);
  }
  return values;
}

bool is_linear_layer(const Graph& graph, const Node& node) {
  return (is_convolution(node.op) || node.op == Op::fully_connected) &&
         node.activation == Activation::none() &&
         is_float_constant(graph.tensors[node.inputs[1]]) &&
         (node.input(2) == kAbsent || is_float_constant(graph.tensors[node.inputs[2]]));
}

// What a binary `node` does to each channel of its input `variable`, if that is all that it does.
std::optional<std::vector<Affine>> channel_map(const Graph& graph, const Node& node, int variable) {
  const Shape& shape = graph.tensors[node.inputs[variable]].shape;
  const Tensor& operand = graph.tensors[node.inputs[1 - variable]];
  if (!is_float_constant(operand) || graph.tensors[node.outputs[0]].shape != shape) return {};
  if (node.op == Op::div && variable == 1) return {};
  const std::int32_t channels = shape[shape.rank() - 1];
  const std::int64_t count = operand.shape.elements();
  if (count != 1 && (count != channels || operand.shape[operand.shape.rank() - 1] != count)) {
    return {};
  }

  const std::vector<float> values = floats_of(operand);
  std::vector<Affine> map(channels);
  for (std::size_t channel = 0; channel < map.size(); ++channel) {
    const float value = values[channel % values.size()];
    map[channel] = node.op == Op::mul   ? Affine{value, 0}
                   : node.op == Op::div ? Affine{1 / value, 0}
                   : node.op == Op::add ? Affine{1, value}
                   : variable == 0      ? Affine{1, -value}
                                        : Affine{-1, value};
  }
  return map;
}

// A layer's weights and bias, with what they have taken over so far. The weights are scaled once,
// at the end, however many operators there are.
class ScaledLayer {
 public:
  ScaledLayer(const Graph& graph, const Node& layer) {
    const Tensor& filter = graph.tensors[layer.inputs[1]];
    const int axis = ops::definition_of(layer.op).roles.weights->channel_axis;
    channels_.resize(filter.shape[axis]);
    for (int inner = axis + 1; inner < filter.shape.rank(); ++inner) run_ *= filter.shape[inner];
    const std::vector<float> weights = floats_of(filter);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      float& largest = channels_[channel_of(i)].largest_weight;
      largest = std::max(largest, std::abs(weights[i]));
    }
    if (layer.input(2) == kAbsent) return;
    const std::vector<float> bias = floats_of(graph.tensors[layer.inputs[2]]);
    for (std::size_t c = 0; c < channels_.size(); ++c) channels_[c].bias = bias[c];
  }

  // False, with nothing changed, if a shift is large, or a weight or a bias would not be finite.
  bool take_over(const std::vector<Affine>& map) {
    std::vector<Channel> channels = channels_;
    for (std::size_t c = 0; c < channels.size(); ++c) {
      auto& [largest_weight, scale, bias] = channels[c];
      scale *= map[c].scale;
      bias = bias * map[c].scale + map[c].shift;
      const bool is_finite = std::isfinite(largest_weight * scale) && std::isfinite(bias);
      if (!is_finite || std::abs(map[c].shift) > kMaxShift) return false;
    }
    channels_ = std::move(channels);
    has_changed_ = true;
    return true;
  }

  // The old weights may be shared, so the layer gets new ones.
  void write_back(Graph& graph, Node& layer) const {
    if (!has_changed_) return;
    const std::string name = graph.tensors[layer.outputs[0]].name;
    const Shape filter_shape = graph.tensors[layer.inputs[1]].shape;
    const Shape bias_shape = {static_cast<std::int32_t>(channels_.size())};
    std::vector<float> weights = floats_of(graph.tensors[layer.inputs[1]]);
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= channels_[channel_of(i)].scale;
    std::vector<float> bias(channels_.size());
    std::ranges::transform(channels_, bias.begin(), &Channel::bias);
    layer.inputs = {
        layer.inputs[0],
        add_constant<float>(graph, {name + "/filter", DType::float32, filter_shape}, weights),
        add_constant<float>(graph, {name + "/bias", DType::float32, bias_shape}, bias)};
  }

 private:
  struct Channel {
    float largest_weight = 0;
    float scale = 1;
    float bias = 0;
  };

  [[nodiscard]] std::size_t channel_of(std::size_t weight) const {
    return weight / run_ % channels_.size();
  }

  std::vector<Channel> channels_;
  std::size_t run_ = 1;  // So many weights in a row belong to one channel.
  bool has_changed_ = false;
};

using ScaledLayers = std::map<Node*, ScaledLayer>;

bool merge_into_producer(const Graph& graph, Dataflow& flow, Node& node, int variable,
                         ScaledLayers& layers) {
  Node* const layer = flow.private_producer(node.inputs[variable]);
  if (layer == nullptr || !is_linear_layer(graph, *layer)) return false;
  const auto map = channel_map(graph, node, variable);
  if (!map || !layers.try_emplace(layer, graph, *layer).first->second.take_over(*map)) return false;
  layer->activation = node.activation;
  flow.absorb(*layer, node);
  return true;
}

}  // namespace

bool merge_scales(Graph& graph, Rewrites /*rewrites*/) {
  Dataflow flow(graph);
  const std::vector<bool> is_source = find_sources_of_integers(graph);
  ScaledLayers layers;
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (node.op != Op::mul && node.op != Op::div && node.op != Op::add && node.op != Op::sub) {
      continue;
    }
    if (is_source[node.outputs[0]]) continue;
    changed |= merge_into_producer(graph, flow, node, 0, layers) ||
               merge_into_producer(graph, flow, node, 1, layers);
  }
  for (const auto& [layer, scaled] : layers) scaled.write_back(graph, *layer);
  return changed;
}

}  // namespace plumb::passes
