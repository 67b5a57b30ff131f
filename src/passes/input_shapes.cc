#include "passes/input_shapes.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/error.h"
#include "core/window.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

Result<std::size_t> find_input_position(const Graph& graph, const std::string& name) {
  const std::size_t count = graph.inputs.size();
  if (name.empty()) {
    if (count == 1) return std::size_t{0};
    return invalid("the model has ", count, " inputs, so a shape must say which one it is for");
  }
  for (std::size_t k = 0; k < count; ++k) {
    if (graph.tensors[graph.inputs[k]].name == name) return k;
  }
  std::string names;
  for (std::size_t k = 0; k < count; ++k) {
    if (std::to_string(k) == name) return k;
    names += (k == 0 ? "'" : ", '") + printable(graph.tensors[graph.inputs[k]].name) + "'";
  }
  return invalid("the model has no input '", printable(name), "'; its inputs are ", names);
}

TensorId add_shape_constant(Graph& graph, const Shape& shape) {
  return add_constant<std::int32_t>(graph, {.type = DType::int32, .shape = {shape.rank()}},
                                    std::vector(shape.begin(), shape.end()));
}

void follow_batch(Graph& graph, Node& node, const Shape& declared) {
  const Shape& input = graph.tensors[node.inputs[0]].shape;
  Shape output = graph.tensors[node.outputs[0]].shape;
  if (input == declared || input.rank() < 2 || output.rank() < 2 || output[0] != declared[0] ||
      output.elements() != declared.elements()) {
    return;
  }
  Shape rebatched = declared;
  rebatched[0] = output[0] = input[0];
  if (rebatched != input) return;
  node.options.dims.assign(output.begin(), output.end());
  node.inputs = {node.inputs[0], add_shape_constant(graph, output)};
}

// A transposed convolution would crop or pad its result to the old size. If that size was made for
// the declared input, each further pixel now adds a stride to it.
void follow_picture_size(Graph& graph, Node& node, const Shape& declared) {
  const Shape input = graph.tensors[node.inputs[2]].shape;
  if (input == declared || input.rank() != 4 || declared.rank() != 4) return;
  if (node.inputs[0] == kAbsent || node.inputs[1] == kAbsent) return;
  const auto requested = integers_of(graph, node, 0, 4);
  Shape output = graph.tensors[node.outputs[0]].shape;
  if (!requested || (*requested)[1] != output[1] || (*requested)[2] != output[2]) return;

  const Shape& filter = graph.tensors[node.inputs[1]].shape;
  const auto back = make_window({output[1], output[2]}, {filter[1], filter[2]}, node.options.stride,
                                {}, node.options.padding);
  if (!back || back->y.output != declared[1] || back->x.output != declared[2]) return;
  const auto grown = [](const WindowAxis& axis, std::int64_t pixels) {
    return range_of(DType::int32).clamp(axis.input + (pixels - axis.output) * axis.stride);
  };
  node.inputs[0] = add_shape_constant(
      graph, {input[0], grown(back->y, input[1]), grown(back->x, input[2]), filter[0]});
}

}  // namespace

Status set_input_shapes(Graph& graph, std::span<const InputShape> shapes) {
  std::vector<bool> is_set(graph.inputs.size());
  for (const InputShape& given : shapes) {
    PLUMB_TRY_VALUE(position, find_input_position(graph, given.input));
    Shape& shape = graph.tensors[graph.inputs[position]].shape;
    if (is_set[position]) return invalid("input ", position, " is given a shape twice");
    if (given.shape.rank() != shape.rank()) {
      return invalid("input ", position, " has shape ", shape, ", so its new shape must have ",
                     shape.rank(), " dimensions, but ", given.shape, " has ", given.shape.rank());
    }
    if (std::ranges::any_of(given.shape, [](std::int32_t dim) { return dim < 1; })) {
      return invalid("the shape ", given.shape, " for input ", position,
                     " has a dimension below 1");
    }
    shape = given.shape;
    is_set[position] = true;
  }
  return {};
}

void follow_input_shape(Graph& graph, Node& node, std::span<const Shape> declared) {
  const TensorId data = node.input(node.op == Op::transpose_conv ? 2 : 0);
  if (data == kAbsent || node.outputs.size() != 1) return;
  if (node.op == Op::reshape) follow_batch(graph, node, declared[data]);
  if (node.op == Op::transpose_conv) follow_picture_size(graph, node, declared[data]);
}

}  // namespace plumb::passes
