// Builds small graphs with seeded random weights.
#pragma once

#include <cstdint>
#include <random>
#include <string>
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

  [[nodiscard]] Tensor activation(const Shape& shape) const;

  TensorId input(const Shape& shape) { return input(activation(shape)); }
  TensorId input(const Tensor& tensor);
  TensorId constant(const Shape& shape);
  TensorId real(float value);  // A float32 scalar.
  TensorId integers(const Shape& shape, const std::vector<std::int32_t>& values);
  TensorId conv(TensorId input, const ConvShape& conv);
  TensorId pad(TensorId input, std::int32_t before, std::int32_t after);
  TensorId reshape(TensorId input, const Shape& shape);
  // Some adjacent rows of an NHWC tensor.
  TensorId rows(TensorId input, std::int32_t first, std::int32_t count);
  // Halves an axis.
  std::vector<TensorId> split(TensorId input, std::int32_t axis);
  // An inverted residual block: expand, depthwise, project and add.
  TensorId residual(TensorId input, std::int32_t expansion);

  // Adds a node with one result, whose shape is inferred if the node is sound.
  TensorId add(Op op, const std::vector<TensorId>& inputs, const Options& options = {});
  // Likewise, for a result that is no activation.
  TensorId compute(Op op, const std::vector<TensorId>& inputs, DType type);
  // Adds any node, whose results are to be like `results`. Returns their ids.
  std::vector<TensorId> append(Node node, const std::vector<Tensor>& results);
  // Infers the latest node, whose `results` it returns.
  std::vector<TensorId> infer(std::vector<TensorId> results);

  TensorId handle(const std::string& variable);
  TensorId read(TensorId handle, const Tensor& value);
  void assign(TensorId handle, TensorId value);

  Tensor& tensor(TensorId id) { return graph_.tensors[id]; }
  [[nodiscard]] Shape shape(TensorId id) const { return graph_.tensors[id].shape; }
  [[nodiscard]] Graph finish(const std::vector<TensorId>& outputs) const;

 private:
  DType type_;
  std::mt19937 random_;
  Graph graph_;
};

using Bytes = std::vector<std::byte>;
using Tensors = std::vector<Bytes>;

Tensors random_inputs(const Graph& graph);

}  // namespace plumb::test
