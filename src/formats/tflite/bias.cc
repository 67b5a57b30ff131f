#include "formats/tflite/bias.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace plumb::formats {

std::optional<LayerOperands> layer_operands(const Node& node) {
  if (node.op != Op::conv_2d && node.op != Op::depthwise_conv_2d &&
      node.op != Op::fully_connected && node.op != Op::transpose_conv) {
    return std::nullopt;
  }
  const LayerOperands operands =
      node.op == Op::transpose_conv ? LayerOperands{2, 3} : LayerOperands{0, 2};
  if (node.input(operands.input) == kAbsent || node.input(LayerOperands::kFilter) == kAbsent ||
      node.outputs.empty()) {
    return std::nullopt;
  }
  return operands;
}

void add_zero_bias(Graph& graph, Node& node, DType type) {
  const LayerOperands operands = *layer_operands(node);
  const Tensor& input = graph.tensors[node.inputs[operands.input]];
  const Tensor& filter = graph.tensors[node.inputs[LayerOperands::kFilter]];
  const std::int32_t channels = filter.shape[node.op == Op::depthwise_conv_2d ? 3 : 0];

  Tensor bias = {graph.tensors[node.outputs[0]].name + "/bias", type, {channels}};
  bias.data = share(std::vector<std::byte>(bias.bytes()));
  if (type != DType::float32) {
    bias.quant.scales = filter.quant.scales;
    for (float& scale : bias.quant.scales) scale *= input.quant.scale();
    bias.quant.zero_points.resize(bias.quant.scales.size());
  }
  node.inputs.resize(std::max(node.inputs.size(), operands.bias + 1), kAbsent);
  node.inputs[operands.bias] = graph.add(std::move(bias));
}

}  // namespace plumb::formats
