#include "ops/framework/stated_scales.h"

#include <algorithm>
#include <utility>

#include "ops/framework/arithmetic.h"
#include "ops/framework/bias_scale.h"

namespace plumb::ops {
namespace {

// The positions of the inputs or outputs, as `side` says, whose quantization differs from that of
// `working`, which is the tensor that the kernels go by.
struct Mismatches {
  Requantize side = Requantize::nothing;
  TensorId working = kAbsent;
  std::vector<std::size_t> positions = {};
};

Mismatches find_mismatches(const NodeView& view) {
  const Node& node = view.node();
  const OpDefinition& definition = view.definition();
  Mismatches found = {definition.traits.requantize};
  if (found.side == Requantize::nothing ||
      definition.traits.rescales_itself.contains(view.data().type)) {
    return {};
  }
  const bool of_inputs = found.side == Requantize::inputs;
  found.working = of_inputs ? node.outputs[0] : node.inputs[definition.roles.data];
  const Tensor& working = of_inputs ? view.output() : view.data();
  for (std::size_t k = 0; k < (of_inputs ? node.inputs : node.outputs).size(); ++k) {
    if (of_inputs && !view.has_input(k)) continue;
    const Tensor& tensor = of_inputs ? view.input(k) : view.output(k);
    if (tensor.type == working.type && !same_quantization(tensor, working)) {
      found.positions.push_back(k);
    }
  }
  return found;
}

Status check_requantization(const Tensor& input, const Tensor& output) {
  if (!is_quantized(input.type)) {
    return unsupported("its ", input.type, " input and output differ in scale or zero point");
  }
  PLUMB_TRY(requantization_ratio(input, output));
  return {};
}

// The operator that applies these bounds and does nothing else.
std::optional<Op> find_clamp(const Activation& bounds) {
  const Op* const found = std::ranges::find_if(
      kFileOps, [&](Op op) { return definition_of(op).traits.clamp == bounds; });
  return found == std::end(kFileOps) ? std::nullopt : std::optional(*found);
}

// Builds the nodes that stand for one, around a copy of it.
class NodeSplitter {
 public:
  NodeSplitter(Graph& graph, Node node) : graph_(graph), node_(std::move(node)) {}

  void replace_bias(Tensor bias) {
    node_.inputs[definition_of(node_.op).roles.weights->bias] = graph_.add(std::move(bias));
  }

  void requantize_input(std::size_t position, TensorId working) {
    const TensorId given = node_.inputs[position];
    node_.inputs[position] = add_twin(given, working, "/requantized");
    before_.push_back(helper(Op::quantize, given, node_.inputs[position]));
  }

  // A fused activation is in the output's units, so it moves to the end.
  void requantize_output(std::size_t position, TensorId working) {
    const TensorId given = node_.outputs[position];
    node_.outputs[position] = add_twin(given, working, "/unscaled");
    const Activation bounds = std::exchange(node_.activation, Activation::none());
    const bool clamps = bounds != Activation::none();
    const TensorId scaled = clamps ? add_twin(given, given, "/unclamped") : given;
    after_.push_back(helper(Op::quantize, node_.outputs[position], scaled));
    if (clamps) after_.push_back(helper(*find_clamp(bounds), scaled, given));
  }

  std::vector<Node> finish() && {
    before_.push_back(std::move(node_));
    before_.insert(before_.end(), after_.begin(), after_.end());
    return std::move(before_);
  }

 private:
  // A new tensor with the type and shape of one, and the quantization of another.
  TensorId add_twin(TensorId shaped, TensorId quantized, const char* suffix) {
    const Tensor& tensor = graph_.tensors[shaped];
    return graph_.add(
        {tensor.name + suffix, tensor.type, tensor.shape, graph_.tensors[quantized].quant});
  }

  [[nodiscard]] Node helper(Op op, TensorId input, TensorId output) const {
    return {.op = op,
            .inputs = {input},
            .outputs = {output},
            .file_index = node_.file_index,
            .file_subgraph = node_.file_subgraph};
  }

  Graph& graph_;
  Node node_;
  std::vector<Node> before_;
  std::vector<Node> after_;
};

}  // namespace

Status check_stated_scales(const NodeView& view) {
  PLUMB_TRY(bias_in_scale_of_sums(view));
  const Mismatches mismatches = find_mismatches(view);
  for (const std::size_t position : mismatches.positions) {
    if (mismatches.side == Requantize::inputs) {
      PLUMB_TRY(check_requantization(view.input(position), view.output()));
      continue;
    }
    PLUMB_TRY(check_requantization(view.data(), view.output(position)));
    const Activation& bounds = view.node().activation;
    if (bounds != Activation::none() && !find_clamp(bounds)) {
      return unsupported("its activation cannot follow a change of scale");
    }
  }
  return {};
}

std::vector<Node> make_scales_explicit(Graph& graph, const Node& node) {
  const NodeView view(graph, node);
  std::optional<Tensor> bias = *bias_in_scale_of_sums(view);
  const Mismatches mismatches = find_mismatches(view);
  if (!bias && mismatches.positions.empty()) return {};

  NodeSplitter splitter(graph, node);
  if (bias) splitter.replace_bias(std::move(*bias));
  for (const std::size_t position : mismatches.positions) {
    if (mismatches.side == Requantize::inputs) {
      splitter.requantize_input(position, mismatches.working);
    } else {
      splitter.requantize_output(position, mismatches.working);
    }
  }
  return std::move(splitter).finish();
}

}  // namespace plumb::ops
