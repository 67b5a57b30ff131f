#include <optional>
#include <utility>
#include <vector>
#include "core/bytes.h"
#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// A convolution pads with real zero: the zero point, which is also what PAD writes.
bool pads_with_zero(const Graph& graph, const Node& pad) {
  const Tensor& output = graph.tensors[pad.outputs[0]];
  if (!same_encoding(graph.tensors[pad.inputs[0]], output)) return false;
  if (pad.input(2) == kAbsent) return true;
  const Tensor& value = graph.tensors[pad.inputs[2]];
  if (!value.is_constant() || value.type != output.type || value.shape.elements() != 1)
    return false;
  const std::byte* data = value.data.bytes.data();
  switch (value.type) {
    case DType::float32:
      return load<float>(data) == 0;
    case DType::int8:
      return load<std::int8_t>(data) == output.quant.zero_point();
    case DType::uint8:
      return load<std::uint8_t>(data) == output.quant.zero_point();
    default:
      return value.type == DType::int16 && load<std::int16_t>(data) == output.quant.zero_point();
  }
}

// A convolution of an empty tensor is empty, whatever its padding, so that is left alone.
bool is_zero_pad(const Graph& graph, const Node* node) {
  return node != nullptr && (node->op == Op::pad || node->op == Op::padv2) &&
         graph.tensors[node->inputs[0]].bytes() != 0 && pads_with_zero(graph, *node);
}

// Gives `conv` another input, which lacks the padding `by`: two amounts for each axis.
bool take_over_padding(const Graph& graph, Node& conv, TensorId input,
                       const std::vector<std::int64_t>& by, Rewrites rewrites) {
  if (by[0] != 0 || by[1] != 0 || by[6] != 0 || by[7] != 0) return false;
  Pads pads = pads_of(graph, conv);
  for (std::size_t side = 0; side < pads.size(); ++side) pads[side] += by[2 + side];
  const Size2D dilation = conv.options_as<ConvOptions>().dilation;
  return rewire_convolution(graph, conv, input, dilation, pads, rewrites);
}

// Merges the PAD that `conv` reads, if there is one and it can be.
bool merge_into(Graph& graph, Node& conv, const Node* pad, Rewrites rewrites) {
  if (!is_zero_pad(graph, pad)) return false;
  const auto amounts = integers_of(graph, *pad, 1, 8);
  if (!amounts || !take_over_padding(graph, conv, pad->inputs[0], *amounts, rewrites)) return false;
  conv.fused.insert(conv.fused.begin(), pad->op);
  return true;
}

// A convolution of a sequence is written as a PAD of [N, T, C], a reshape to [N, 1, T, C] or
// [N, T, 1, C], and the layer. The reshape then gets the PAD's input.
bool merge_through_reshape(Graph& graph, const Dataflow& flow, Node& conv) {
  Node* const reshape = flow.private_producer(conv.inputs[0]);
  if (reshape == nullptr || !only_reshapes(reshape->op)) return false;
  const Node* const pad = flow.private_producer(reshape->inputs[0]);
  if (!is_zero_pad(graph, pad)) return false;
  std::optional<std::vector<std::int64_t>> amounts = integers_of(graph, *pad, 1, 6);
  Tensor image = graph.tensors[conv.inputs[0]];
  const std::ptrdiff_t new_axis = image.shape[1] == 1 ? 1 : 2;
  const auto with_new_axis = [&](const Shape& s) {
    return new_axis == 1 ? Shape{s[0], 1, s[1], s[2]} : Shape{s[0], s[1], 1, s[2]};
  };
  const Tensor& padded = graph.tensors[pad->outputs[0]];
  if (!amounts || image.shape != with_new_axis(padded.shape) || !same_encoding(image, padded)) {
    return false;
  }
  amounts->insert(amounts->begin() + 2 * new_axis, 2, 0);
  image.shape = with_new_axis(graph.tensors[pad->inputs[0]].shape);
  const TensorId unpadded = graph.add(std::move(image));
  if (!take_over_padding(graph, conv, unpadded, *amounts, Rewrites::all)) {
    graph.tensors.pop_back();
    return false;
  }
  reshape->inputs = {pad->inputs[0]};
  reshape->outputs = {unpadded};
  make_reshape(graph, *reshape);
  conv.fused.insert(conv.fused.begin(), pad->op);
  return true;
}

}  // namespace

bool merge_padding(Graph& graph, Rewrites rewrites) {
  const Dataflow flow(graph);
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (!is_convolution(node.op)) continue;
    // A PAD whose result is a graph output has to run anyway.
    while (!flow.is_output(node.inputs[0]) &&
           merge_into(graph, node, flow.producer(node.inputs[0]), rewrites)) {
      changed = true;
    }
    // In a file that is written, the new reshape would fix a size that may be open.
    if (rewrites == Rewrites::all) changed |= merge_through_reshape(graph, flow, node);
  }
  return changed;
}

}  // namespace plumb::passes
