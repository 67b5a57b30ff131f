// What passes have in common.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "ops/framework/definition.h"
#include "passes/pipeline.h"

namespace plumb::passes {

// Who writes and who reads each tensor of a graph without dead code.
//
// A pass edits nodes in place and removes none: it leaves what it has absorbed for
// `drop_dead_code`.
class Dataflow {
 public:
  explicit Dataflow(Graph& graph);

  // Null for a constant or a graph input.
  [[nodiscard]] Node* producer(TensorId id) const { return producers_[id]; }
  // The producer, if one node reads the tensor once and it is not a graph output.
  [[nodiscard]] Node* private_producer(TensorId id) const;
  // The last value of a variable counts as an output too.
  [[nodiscard]] bool is_output(TensorId id) const { return is_output_[id]; }

  // Makes `survivor` write the result of `absorbed`, which follows it and is then dead.
  void absorb(Node& survivor, Node& absorbed);

 private:
  std::vector<Node*> producers_;
  std::vector<std::int32_t> uses_;
  std::vector<bool> is_output_;
};

// By TensorId: whether an integer depends on it. Rounding must not change on the way to one.
std::vector<bool> find_sources_of_integers(const Graph& graph);

inline bool is_float_constant(const Tensor& tensor) {
  return tensor.is_constant() && tensor.type == DType::float32;
}

// Whether the result is the first input in another shape.
inline bool only_reshapes(Op op) {
  return op == Op::reshape || op == Op::squeeze || op == Op::expand_dims;
}

// CONV_2D and DEPTHWISE_CONV_2D.
inline bool is_convolution(Op op) {
  return std::holds_alternative<ConvOptions>(ops::definition_of(op).options);
}

// Whether one stored value means the same real number in both.
inline bool same_encoding(const Tensor& a, const Tensor& b) {
  return a.type == b.type && a.quant.scales == b.quant.scales &&
         a.quant.zero_points == b.quant.zero_points;
}

// Adds `tensor` with the given values. Invalidates references to tensors.
template <class T>
TensorId add_constant(Graph& graph, Tensor tensor, std::span<const T> values) {
  const std::span<const std::byte> bytes = std::as_bytes(values);
  tensor.data = share({bytes.begin(), bytes.end()});
  return graph.add(std::move(tensor));
}

// Likewise, of an int32 vector that holds the dimensions of `shape`.
TensorId add_shape_constant(Graph& graph, const Shape& shape);

// Gives a RESHAPE its new shape, both as an option and as an input.
void set_new_shape(Graph& graph, Node& reshape, Shape shape);

// A node without options that does some of the work of `origin`, and has its place in the file.
Node derived_node(const Node& origin, Op op, std::vector<TensorId> inputs,
                  std::vector<TensorId> outputs);

// Makes a node a RESHAPE of its first input to the shape that its output has.
void make_reshape(Graph& graph, Node& node);

// The values of an int32 or int64 input of `node`, if it is a constant with `count` of them.
std::optional<std::vector<std::int64_t>> integers_of(Graph& graph, const Node& node,
                                                     std::size_t position, std::size_t count);

// Top, bottom, left and right.
using Pads = std::array<std::int64_t, 4>;

// What a convolution's padding comes to, with SAME worked out.
Pads pads_of(const Graph& graph, const Node& conv);

// Gives a convolution another input, dilation and pads, spelled SAME or VALID where that means the
// same. Returns false, and changes nothing, if the pads are out of range or `rewrites` forbids
// them.
bool rewire_convolution(const Graph& graph, Node& conv, TensorId input, Size2D dilation,
                        const Pads& pads, Rewrites rewrites);

}  // namespace plumb::passes
