#include "support/graph_builder.h"

#include <cmath>
#include <utility>

#include "ops/framework/registry.h"
#include "passes/rewriting.h"

namespace plumb::test {
namespace {

Bytes random_values(const Tensor& tensor, float magnitude, std::mt19937& random) {
  Bytes bytes(tensor.bytes());
  std::uniform_real_distribution<float> real(-magnitude, magnitude);
  for (std::int64_t i = 0; i < tensor.shape.elements(); ++i) {
    if (tensor.type == DType::float32) store(bytes.data(), i, real(random));
    if (tensor.type == DType::int8) store(bytes.data(), i, static_cast<std::uint8_t>(random()));
  }
  return bytes;
}

}  // namespace

Tensor GraphBuilder::activation(const Shape& shape) const {
  Tensor tensor = {"t" + std::to_string(graph_.tensors.size()), type_, shape};
  if (type_ == DType::int8) tensor.quant = {{0.05F}, {-3}};
  return tensor;
}

TensorId GraphBuilder::input(const Tensor& tensor) {
  return graph_.inputs.emplace_back(graph_.add(tensor));
}

TensorId GraphBuilder::constant(const Shape& shape) {
  Tensor tensor = activation(shape);
  tensor.data = share(random_values(tensor, 2, random_));
  return graph_.add(tensor);
}

TensorId GraphBuilder::real(float value) {
  return passes::add_constant<float>(graph_, {}, std::span(&value, 1));
}

TensorId GraphBuilder::integers(const Shape& shape, const std::vector<std::int32_t>& values) {
  return passes::add_constant<std::int32_t>(graph_, {.type = DType::int32, .shape = shape}, values);
}

TensorId GraphBuilder::conv(TensorId input, const ConvShape& conv) {
  const std::int32_t depth = shape(input)[3];
  const bool is_depthwise = conv.channels == 0;
  Tensor filter =
      activation(is_depthwise ? Shape{1, conv.filter, conv.filter, depth * conv.multiplier}
                              : Shape{conv.channels, conv.filter, conv.filter, depth});
  // Results are about as large as inputs, so a deep graph neither saturates nor fades.
  const float magnitude =
      1.7F / std::sqrt(static_cast<float>(conv.filter * conv.filter * (is_depthwise ? 1 : depth)));
  if (type_ == DType::int8) filter.quant = {{magnitude / 128}, {0}};
  filter.data = share(random_values(filter, magnitude, random_));
  return add(is_depthwise ? Op::depthwise_conv_2d : Op::conv_2d, {input, graph_.add(filter)},
             ConvOptions{.padding = conv.padding,
                         .stride = {conv.stride, conv.stride},
                         .dilation = {conv.dilation, conv.dilation}});
}

TensorId GraphBuilder::pad(TensorId input, std::int32_t before, std::int32_t after) {
  return add(Op::pad, {input, integers({4, 2}, {0, 0, before, after, before, after, 0, 0})});
}

TensorId GraphBuilder::reshape(TensorId input, const Shape& shape) {
  return add(Op::reshape, {input, integers({shape.rank()}, {shape.begin(), shape.end()})});
}

TensorId GraphBuilder::rows(TensorId input, std::int32_t first, std::int32_t count) {
  return add(Op::slice,
             {input, integers({4}, {0, first, 0, 0}), integers({4}, {-1, count, -1, -1})});
}

std::vector<TensorId> GraphBuilder::split(TensorId input, std::int32_t axis) {
  add(Op::split, {integers({}, {axis}), input}, SplitOptions{.count = 2});
  Node& node = graph_.nodes.back();
  node.outputs.push_back(graph_.add(activation({})));
  static_cast<void>(ops::infer_node(graph_, node));
  return node.outputs;
}

TensorId GraphBuilder::residual(TensorId input, std::int32_t expansion) {
  const std::int32_t depth = shape(input)[3];
  const TensorId wide = conv(conv(input, {depth * expansion}), {.filter = 3});
  return add(Op::add, {input, conv(wide, {depth})});
}

TensorId GraphBuilder::add(Op op, const std::vector<TensorId>& inputs, const Options& options) {
  const Tensor result = op == Op::shape ? Tensor{.type = DType::int32} : activation({});
  append({.op = op, .inputs = inputs, .options = options}, {result});
  static_cast<void>(ops::infer_node(graph_, graph_.nodes.back()));
  return graph_.nodes.back().outputs[0];
}

TensorId GraphBuilder::compute(Op op, const std::vector<TensorId>& inputs, DType type) {
  append({.op = op, .inputs = inputs}, {{.type = type}});
  static_cast<void>(ops::infer_node(graph_, graph_.nodes.back()));
  return graph_.nodes.back().outputs[0];
}

std::vector<TensorId> GraphBuilder::append(Node node, const std::vector<Tensor>& results) {
  for (const Tensor& result : results) node.outputs.push_back(graph_.add(result));
  node.file_index = static_cast<std::int32_t>(graph_.nodes.size());
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

std::vector<TensorId> GraphBuilder::infer(std::vector<TensorId> results) {
  static_cast<void>(ops::infer_node(graph_, graph_.nodes.back()));
  return results;
}

TensorId GraphBuilder::handle(const std::string& variable) {
  return append({.op = Op::var_handle, .options = VarHandleOptions{.shared_name = variable}},
                {{.type = DType::int32, .is_handle = true}})[0];
}

TensorId GraphBuilder::read(TensorId handle, const Tensor& value) {
  return append({.op = Op::read_variable, .inputs = {handle}}, {value})[0];
}

void GraphBuilder::assign(TensorId handle, TensorId value) {
  append({.op = Op::assign_variable, .inputs = {handle, value}}, {});
}

Graph GraphBuilder::finish(const std::vector<TensorId>& outputs) const {
  Graph graph = graph_;
  graph.outputs = outputs;
  return graph;
}

Tensors random_inputs(const Graph& graph) {
  std::mt19937 random(graph.tensors[graph.inputs[0]].bytes());
  Tensors inputs;
  for (const TensorId id : graph.inputs)
    inputs.push_back(random_values(graph.tensors[id], 4, random));
  return inputs;
}

}  // namespace plumb::test
