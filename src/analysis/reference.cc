#include "analysis/reference.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/check.h"
#include "ops/framework/definition.h"
#include "ops/framework/registry.h"
#include "passes/input_shapes.h"
#include "passes/lone_node.h"

namespace plumb::analysis {
namespace {

// An operator that no output needs may be one that Plumb cannot run.
std::vector<Node> needed_nodes(const Graph& graph) {
  std::vector<bool> is_needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) is_needed[id] = true;
  std::vector<Node> nodes;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](TensorId id) { return is_needed[id]; })) continue;
    for (const TensorId id : node->inputs) {
      if (id != kAbsent) is_needed[id] = true;
    }
    nodes.push_back(*node);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

class Interpreter {
 public:
  explicit Interpreter(Graph graph) : run_{std::move(graph)} {}

  // Each tensor at the file's own input shapes, as far as the model works at those.
  std::vector<passes::Original> find_originals() && {
    Graph& graph = run_.graph;
    std::vector<passes::Original> originals;
    for (const Tensor& tensor : graph.tensors) {
      originals.push_back({tensor.shape, tensor.is_constant()});
    }
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.outputs) originals[id].shape.reset();
    }
    run_.values = graph.tensors;
    for (const Node& node : graph.nodes) {
      // Only constants can decide a shape, so nothing else is computed.
      if (!ops::infer_node(graph, node) || (is_constant(node) && !compute(node))) break;
      for (const TensorId id : node.outputs) {
        originals[id].shape = run_.values[id].shape = graph.tensors[id].shape;
      }
    }
    return originals;
  }

  Outcome<ReferenceRun> run(std::span<const InputShape> shapes,
                            std::span<const runtime::Bytes> inputs) && {
    Graph& graph = run_.graph;
    graph.nodes = needed_nodes(graph);
    if (!shapes.empty()) originals_ = Interpreter(graph).find_originals();
    PLUMB_TRY(passes::set_input_shapes(graph, shapes));
    if (!shapes.empty()) batch_ = passes::find_new_batch(graph, originals_);
    run_.values = graph.tensors;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      Tensor& input = run_.values[graph.inputs[k]];
      PLUMB_DCHECK(inputs[k].size() == input.bytes());
      input.data = share(inputs[k]);
    }
    for (Node& node : graph.nodes) {
      if (const Status status = infer(node); !status) return ops::blame(node, status.error());
      PLUMB_TRY(compute(node));
    }
    return std::move(run_);
  }

 private:
  Status infer(Node& node) {
    Graph& graph = run_.graph;
    if (originals_.empty()) return ops::infer_node(graph, node);
    PLUMB_TRY(ops::check_support(graph, node));
    passes::follow_picture_size(graph, node, originals_);
    const Status as_written = ops::infer_node(graph, node);
    if (node.op != Op::reshape || (as_written && !keeps_fixed_batch(node))) return as_written;
    PLUMB_TRY(open_first_axis(node));
    return ops::infer_node(graph, node);
  }

  // Whether a RESHAPE turns the new batch size back into one that the file fixes.
  [[nodiscard]] bool keeps_fixed_batch(const Node& node) const {
    const Shape& input = run_.graph.tensors[node.inputs[0]].shape;
    const Shape& output = run_.graph.tensors[node.outputs[0]].shape;
    if (!batch_ || batch_->is_open || input.rank() == 0 || output.rank() == 0) return false;
    Shape old_input = input;
    old_input[0] = batch_->before;
    return input[0] == batch_->after && output[0] == batch_->before &&
           old_input == originals_[node.inputs[0]].shape;
  }

  // Makes a RESHAPE's first dimension the -1 that takes up the rest of its input.
  Status open_first_axis(Node& node) {
    Graph& graph = run_.graph;
    std::vector<std::int32_t>& dims = node.edit_options<ReshapeOptions>().shape;
    if (node.input(1) != kAbsent && graph.tensors[node.inputs[1]].shape.rank() == 1) {
      PLUMB_TRY_VALUE(operand, ops::NodeView(graph, node).constant_integers(1, "new shape"));
      dims.assign(operand.begin(), operand.end());
    }
    const Shape original = originals_[node.outputs[0]].shape.value_or(Shape());
    if (std::ranges::count(dims, -1) != 0) dims.assign(original.begin(), original.end());
    if (!dims.empty()) dims[0] = -1;
    node.inputs.resize(1);
    return {};
  }

  [[nodiscard]] bool is_constant(const Node& node) const {
    return ops::definition_of(node.op).traits.reads_only_shape ||
           std::ranges::all_of(node.inputs, [&](TensorId id) {
             return id == kAbsent || run_.graph.tensors[id].is_constant();
           });
  }

  Outcome<> compute(const Node& node) {
    std::vector<Tensor>& tensors = run_.graph.tensors;
    std::vector<Tensor>& values = run_.values;
    values.insert(values.end(), tensors.begin() + std::ssize(values), tensors.end());
    for (const TensorId id : node.outputs) values[id] = tensors[id];

    PLUMB_TRY_VALUE(lone, passes::LoneNode::lower(values, node, Target::reference));
    const Result<std::vector<SharedBytes>> results = lone.run();
    if (!results) return ops::blame(node, results.error());
    const bool gives_constants = is_constant(node);
    for (std::size_t k = 0; k < node.outputs.size(); ++k) {
      values[node.outputs[k]].data = (*results)[k];
      if (gives_constants) tensors[node.outputs[k]].data = (*results)[k];
    }
    return {};
  }

  ReferenceRun run_;
  std::vector<passes::Original> originals_;  // Empty unless the inputs are resized.
  std::optional<passes::Batch> batch_;
};

}  // namespace

Outcome<ReferenceRun> run_reference(Graph graph, std::span<const InputShape> shapes,
                                    std::span<const runtime::Bytes> inputs) {
  return Interpreter(std::move(graph)).run(shapes, inputs);
}

}  // namespace plumb::analysis
