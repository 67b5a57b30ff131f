#include "plan/foreign/one_scratch.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb::plan {
namespace {

bool is_one_by_one(Size2D size) { return size == Size2D{1, 1}; }

// A column holds all the inputs that one output pixel reads. On Linux the kernel lays out every
// column at once (im2col), unless the input already is that matrix. CMSIS-NN widens two columns at
// a time to int16, and its newer releases pad each to a whole vector.
std::int64_t convolution_scratch(const Graph& graph, const Node& node) {
  constexpr std::int64_t kVectorElements = 16;
  const Tensor& input = graph.tensors[node.inputs[0]];
  const Shape& filter = graph.tensors[node.inputs[1]].shape;
  const Shape& output = graph.tensors[node.outputs[0]].shape;
  const auto& options = node.options_as<ConvOptions>();
  const std::int64_t column = capped_product(filter[1], filter[2], input.shape[3]);
  const std::int64_t two_columns =
      capped_product(2, round_up(column, kVectorElements), sizeof(std::int16_t));
  if (is_one_by_one({filter[1], filter[2]}) && is_one_by_one(options.stride) &&
      is_one_by_one(options.dilation)) {
    return two_columns;
  }
  return std::max(two_columns,
                  capped_product(output[0], output[1], output[2], column, size_of(input.type)));
}

// CMSIS-NN's fast int8 kernel widens one window to int16. It takes only one image, no dilation and
// a depth multiplier of 1, and the kernel for other layers needs nothing.
std::int64_t depthwise_scratch(const Graph& graph, const Node& node) {
  const Tensor& input = graph.tensors[node.inputs[0]];
  const Shape& filter = graph.tensors[node.inputs[1]].shape;
  const bool is_fast = input.type == DType::int8 && input.shape[0] == 1 &&
                       input.shape[3] == filter[3] &&
                       is_one_by_one(node.options_as<ConvOptions>().dilation);
  return is_fast ? capped_product(filter[1], filter[2], filter[3], sizeof(std::int16_t)) : 0;
}

// CMSIS-NN's int8 kernel keeps a sum for each channel.
std::int64_t average_pool_scratch(const Graph& graph, const Node& node) {
  const Tensor& input = graph.tensors[node.inputs[0]];
  return input.type == DType::int8 ? capped_product(input.shape[3], sizeof(std::int32_t)) : 0;
}

// BATCH_MATMUL has an area for a transposed copy of each operand.
std::int64_t operand_copy_bytes(const Graph& graph, TensorId operand) {
  constexpr std::int64_t kAlignment = 16;
  return round_up(static_cast<std::int64_t>(graph.tensors[operand].bytes()), kAlignment);
}

}  // namespace

std::int64_t one_scratch_bytes(const Graph& graph, const Node& node) {
  switch (node.op) {
    case Op::average_pool_2d:
      return average_pool_scratch(graph, node);
    case Op::batch_matmul:
      return operand_copy_bytes(graph, node.inputs[0]) + operand_copy_bytes(graph, node.inputs[1]);
    case Op::conv_2d:
      return convolution_scratch(graph, node);
    case Op::depthwise_conv_2d:
      return depthwise_scratch(graph, node);
    default:
      return 0;
  }
}

std::vector<std::int64_t> one_scratch_areas(const Graph& graph, const Node& node) {
  if (node.op == Op::batch_matmul) return {0, operand_copy_bytes(graph, node.inputs[0])};
  return {0};
}

}  // namespace plumb::plan
