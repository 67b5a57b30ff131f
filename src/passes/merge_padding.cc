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

// Merges the PAD that `conv` reads, if there is one and it can be.
bool merge_into(Graph& graph, Node& conv, const Node* pad, Rewrites rewrites) {
  if (pad == nullptr || (pad->op != Op::pad && pad->op != Op::padv2)) return false;
  // A convolution of an empty tensor is empty, whatever its padding.
  if (graph.tensors[pad->inputs[0]].bytes() == 0) return false;
  const auto amounts = integers_of(graph, *pad, 1, 8);
  if (!amounts || !pads_with_zero(graph, *pad)) return false;
  const std::vector<std::int64_t>& by = *amounts;
  if (by[0] != 0 || by[1] != 0 || by[6] != 0 || by[7] != 0) return false;

  Pads pads = pads_of(graph, conv);
  for (std::size_t side = 0; side < pads.size(); ++side) pads[side] += by[2 + side];
  const Size2D dilation = conv.options_as<ConvOptions>().dilation;
  if (!rewire_convolution(graph, conv, pad->inputs[0], dilation, pads, rewrites)) {
    return false;
  }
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
  }
  return changed;
}

}  // namespace plumb::passes
