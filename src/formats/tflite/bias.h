// The bias of a convolution or a dense layer.
#pragma once

#include <cstddef>
#include <optional>

#include "ir/graph.h"

namespace plumb::formats {

// Where a layer has its operands. The filter is always at 1.
struct LayerOperands {
  static constexpr std::size_t kFilter = 1;

  std::size_t input;
  std::size_t bias;
};

// Nothing for any other operator, or if the input, the filter or the output is missing.
std::optional<LayerOperands> layer_operands(const Node& node);

// Gives a layer without a bias one of zeros, quantized as TFLite expects.
void add_zero_bias(Graph& graph, Node& node, DType type);

}  // namespace plumb::formats
