#include "core/bytes.h"
#include "core/dtype.h"
#include "passes/passes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

bool keeps_values(const Graph& graph, const Node& node) {
  return same_encoding(graph.tensors[node.inputs[0]], graph.tensors[node.outputs[0]]);
}

// Neighbours in one of the batch's images lie a block apart in the original. So the convolution is
// dilated by the block, its own pads count that many times, and the crops undo some of the pads.
bool merge(Graph& graph, const Node& to_batch, Node& conv, const Node& to_space,
           Rewrites rewrites) {
  const auto block = integers_of(graph, to_batch, 1, 2);
  const auto paddings = integers_of(graph, to_batch, 2, 4);
  const auto crops = integers_of(graph, to_space, 2, 4);
  if (!block || !paddings || !crops || block != integers_of(graph, to_space, 1, 2)) return false;
  if (!keeps_values(graph, to_batch) || !keeps_values(graph, to_space)) return false;
  if (graph.tensors[to_batch.inputs[0]].bytes() == 0) return false;
  // A dynamic-range layer quantizes each image of the batch on its own.
  const Tensor& filter = graph.tensors[conv.inputs[1]];
  if (is_float(graph.tensors[conv.inputs[0]].type) && is_8bit(filter.type) &&
      !filter.weights_only) {
    return false;
  }
  const ConvOptions options = conv.options_as<ConvOptions>();
  if (options.stride != Size2D{1, 1}) return false;

  const std::int64_t height = capped_product((*block)[0], options.dilation.height);
  const std::int64_t width = capped_product((*block)[1], options.dilation.width);
  if (height > kMaxBytes || width > kMaxBytes) return false;
  Pads pads = pads_of(graph, conv);
  for (std::size_t side = 0; side < pads.size(); ++side) {
    pads[side] = pads[side] * (*block)[side / 2] + (*paddings)[side] - (*crops)[side];
  }
  const Size2D dilation = {static_cast<std::int32_t>(height), static_cast<std::int32_t>(width)};
  return rewire_convolution(graph, conv, to_batch.inputs[0], dilation, pads, rewrites);
}

}  // namespace

bool restore_dilation(Graph& graph, Rewrites rewrites) {
  Dataflow flow(graph);
  bool changed = false;
  for (Node& to_space : graph.nodes) {
    if (to_space.op != Op::batch_to_space_nd) continue;
    Node* const conv = flow.private_producer(to_space.inputs[0]);
    if (conv == nullptr || !is_convolution(conv->op)) continue;
    const Node* const to_batch = flow.producer(conv->inputs[0]);
    if (to_batch == nullptr || to_batch->op != Op::space_to_batch_nd) continue;
    if (!merge(graph, *to_batch, *conv, to_space, rewrites)) continue;
    conv->fused.insert(conv->fused.begin(), to_batch->op);
    flow.absorb(*conv, to_space);
    changed = true;
  }
  return changed;
}

}  // namespace plumb::passes
