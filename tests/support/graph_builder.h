// Builds small graphs with seeded random weights.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "ir/graph.h"

namespace plumb::test {

struct ConvShape {
  std::int32_t channels = 0;  // 0 makes it depthwise.
  std::int32_t filter = 1;
  std::int32_t stride = 1;
  std::int32_t dilation = 1;
  Padding padding = Padding::same();
  std::int32_t multiplier = 1;  // If it is depthwise.
};

// Every activation has one type, float32 or int8, and one scale.
class GraphBuilder {
 public:
  explicit GraphBuilder(DType type, std::uint32_t seed = 1) : type_(type), random_(seed) {}

  TensorId input(const Shape& shape);
  TensorId constant(const Shape& shape);
  TensorId real(float value);  // A float32 scalar.
  TensorId integers(const Shape& shape, const std::vector<std::int32_t>& values);
  TensorId conv(TensorId input, const ConvShape& conv);
  TensorId pad(TensorId input, std::int32_t before, std::int32_t after);
  TensorId reshape(TensorId input, const Shape& shape);
  // Halves an axis.
  std::vector<TensorId> split(TensorId input, std::int32_t axis);
  // An inverted residual block: expand, depthwise, project and add.
  TensorId residual(TensorId input, std::int32_t expansion);

  // Adds a node with one result, whose shape is inferred if the node is sound.
  TensorId add(Op op, const std::vector<TensorId>& inputs, const Options& options = {});

  Tensor& tensor(TensorId id) { return graph_.tensors[id]; }
  [[nodiscard]] Shape shape(TensorId id) const { return graph_.tensors[id].shape; }
  [[nodiscard]] Graph finish(const std::vector<TensorId>& outputs) const;

 private:
  [[nodiscard]] Tensor activation(const Shape& shape) const;

  DType type_;
  std::mt19937 random_;
  Graph graph_;
};

using Bytes = std::vector<std::byte>;
using Tensors = std::vector<Bytes>;

Tensors random_inputs(const Graph& graph);

}  // namespace plumb::test
