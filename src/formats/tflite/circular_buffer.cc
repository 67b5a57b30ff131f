#include "formats/tflite/circular_buffer.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "formats/tflite/custom_options.h"

namespace plumb::formats {
namespace {

bool is_circular_buffer(const Node& node) {
  return node.custom != nullptr && node.custom->name == "CIRCULAR_BUFFER";
}

Status check_circular_buffer(const Graph& graph, const Node& node, std::int32_t period) {
  const auto exists = [&](TensorId id) { return id >= 0 && id < std::ssize(graph.tensors); };
  if (node.inputs.size() != 1 || node.outputs.empty() || node.outputs.size() > 2 ||
      !exists(node.inputs[0]) || !std::ranges::all_of(node.outputs, exists)) {
    return invalid("it must have one input, and one or two outputs");
  }
  const Shape& input = graph.tensors[node.inputs[0]].shape;
  const Shape& output = graph.tensors[node.outputs[0]].shape;
  if (output.rank() != 4 || output[1] < 1 || input != Shape{output[0], 1, output[2], output[3]}) {
    return invalid("its input of shape ", input, " is not one row of its output of shape ", output);
  }
  // tflite-micro guesses a missing period from the shapes of two particular models.
  if (period < 1) return unsupported("its options do not give cycles_max");
  if (period == 1 || node.outputs.size() == 2) return {};
  return unsupported(
      "it would cut runs short; give it a second output, which says when it is ready");
}

// Appends the nodes that stand for one.
class CircularBufferExpander {
 public:
  CircularBufferExpander(Graph& graph, const Node& buffer, std::vector<Node>& nodes)
      : graph_(graph), buffer_(buffer), nodes_(nodes) {}

  void keep_rows() {
    const TensorId rows = buffer_.outputs[0];
    graph_.tensors[rows].is_variable = false;
    Tensor older = {.type = graph_.tensors[rows].type,
                    .shape = graph_.tensors[rows].shape,
                    .quant = graph_.tensors[rows].quant};
    if (--older.shape[1] == 0) return append(Op::concatenation, buffer_.inputs, {rows});

    const TensorId handle = add_handle("rows");
    append(Op::concatenation, {compute(Op::read_variable, {handle}, older), buffer_.inputs[0]},
           {rows}, ConcatenationOptions{.axis = 1});
    const TensorId begins = add_integers({0, 1, 0, 0});
    const TensorId sizes = add_integers({-1, -1, -1, -1});
    append(Op::assign_variable, {handle, compute(Op::slice, {rows, begins, sizes}, older)}, {});
  }

  void count_runs(std::int32_t period) {
    const TensorId is_ready = buffer_.outputs[1];
    const Tensor count = {.type = DType::int32, .shape = graph_.tensors[is_ready].shape};
    const TensorId handle = add_handle("runs");
    const TensorId before = compute(Op::read_variable, {handle}, count);
    const TensorId next = compute(Op::add, {before, add_scalar(1)}, count);
    const TensorId after = compute(Op::floor_mod, {next, add_scalar(period)}, count);
    append(Op::assign_variable, {handle, after}, {});
    append(Op::equal, {after, add_scalar(0)}, {is_ready});
  }

 private:
  void append(Op op, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
              Options options = {}) {
    nodes_.push_back({.op = op,
                      .inputs = std::move(inputs),
                      .outputs = std::move(outputs),
                      .options = std::move(options),
                      .file_index = buffer_.file_index,
                      .file_subgraph = buffer_.file_subgraph});
  }

  TensorId compute(Op op, std::vector<TensorId> inputs, Tensor result) {
    const TensorId id = graph_.add(std::move(result));
    append(op, std::move(inputs), {id});
    return id;
  }

  // The name is that of no other operator's variable.
  TensorId add_handle(const char* content) {
    const TensorId handle = graph_.add({.type = DType::int32, .is_handle = true});
    const std::string name = std::to_string(buffer_.file_subgraph) + "/" +
                             std::to_string(buffer_.file_index) + "/" + content;
    append(Op::var_handle, {}, {handle}, VarHandleOptions{buffer_.custom->name, name});
    return handle;
  }

  TensorId add_integers(std::initializer_list<std::int32_t> values) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
    return graph_.add({.type = DType::int32,
                       .shape = {static_cast<std::int32_t>(values.size())},
                       .data = share({bytes.begin(), bytes.end()})});
  }

  TensorId add_scalar(std::int32_t value) {
    const TensorId id = add_integers({value});
    graph_.tensors[id].shape = {};
    return id;
  }

  Graph& graph_;
  const Node& buffer_;
  std::vector<Node>& nodes_;
};

Status expand_circular_buffer(Graph& graph, const Node& buffer, std::vector<Node>& nodes) {
  PLUMB_TRY_VALUE(period, decode_period(buffer.custom->options.bytes));
  PLUMB_TRY(check_circular_buffer(graph, buffer, period));
  CircularBufferExpander expander(graph, buffer, nodes);
  expander.keep_rows();
  if (buffer.outputs.size() == 2) expander.count_runs(period);
  return {};
}

}  // namespace

Status expand_circular_buffers(Graph& graph) {
  if (std::ranges::none_of(graph.nodes, is_circular_buffer)) return {};
  std::vector<Node> nodes;
  for (Node& node : graph.nodes) {
    if (!is_circular_buffer(node)) {
      nodes.push_back(std::move(node));
    } else if (const Status status = expand_circular_buffer(graph, node, nodes); !status) {
      return make_error(status.error().code(), label_of(node), ": ", status.error().message());
    }
  }
  graph.nodes = std::move(nodes);
  return {};
}

}  // namespace plumb::formats
