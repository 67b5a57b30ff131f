#include "fuzz/mutate_module.h"

#include <algorithm>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/mutate_graph.h"

namespace plumb::fuzz {
namespace {

Tensor value_like(const Tensor& tensor) {
  return {.type = tensor.type, .shape = tensor.shape, .quant = tensor.quant};
}

template <class T>
TensorId add_scalar(Graph& graph, DType type, T value) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(&value, 1));
  return graph.add({.type = type, .data = share({bytes.begin(), bytes.end()})});
}

TensorId add_node(Graph& graph, Op op, std::vector<TensorId> inputs, DType type) {
  const TensorId output = graph.add({.type = type});
  graph.nodes.push_back({.op = op, .inputs = std::move(inputs), .outputs = {output}});
  return output;
}

// Each public member changes the structure around one node, which has inputs and outputs.
class Restructurer {
 public:
  Restructurer(Graph& graph, std::size_t index, std::mt19937& random)
      : graph_(graph), index_(static_cast<std::ptrdiff_t>(index)), random_(random) {}

  // The node reads what its first input was in the run before, and may hand on its own result.
  void delay_through_variable() {
    const TensorId handle = graph_.add({.is_handle = true});
    const TensorId earlier = graph_.add(value_like(graph_.tensors[node().inputs[0]]));
    const TensorId present = std::exchange(node().inputs[0], earlier);
    const TensorId kept = below(2) == 0 ? present : node().outputs[0];
    const VarHandleOptions name = {.shared_name = std::to_string(below(4))};
    insert(index_ + 1, {{.op = Op::assign_variable, .inputs = {handle, kept}}});
    insert(index_, {{.op = Op::var_handle, .outputs = {handle}, .options = name},
                    {.op = Op::read_variable, .inputs = {handle}, .outputs = {earlier}}});
  }

  void make_input_a_variable_tensor() {
    TensorId& id = node().inputs[below(node().inputs.size())];
    if (id == kAbsent) return;
    Tensor tensor = value_like(graph_.tensors[id]);
    tensor.is_variable = true;
    tensor.variable = static_cast<VariableId>(random_() >> 1);
    id = graph_.add(std::move(tensor));
  }

  // The other branch is the same, or gives its first argument as its first result.
  void wrap_in_branch() {
    const TensorId condition = below(2) == 0 ? add_scalar(graph_, DType::boolean, below(2) == 0)
                                             : add_input(DType::boolean);
    Node branch = {.op = Op::if_else, .inputs = present_inputs(), .outputs = node().outputs};
    branch.inputs.insert(branch.inputs.begin(), condition);
    branch.bodies.assign(2, as_body());
    if (below(2) == 0) branch.bodies[1].outputs[0] = branch.bodies[1].inputs[0];
    node() = std::move(branch);
  }

  // The node's first result becomes its first input, and its other inputs are invariants.
  void wrap_in_loop() {
    Graph body = as_body();
    const TensorId result = body.outputs[0];
    body.outputs = body.inputs;
    body.outputs[0] = result;
    body.inputs.push_back(body.add({.type = DType::int32}));
    Graph condition = body;
    const TensorId one = add_scalar(body, DType::int32, 1);
    body.outputs.push_back(add_node(body, Op::add, {body.inputs.back(), one}, DType::int32));
    condition.nodes.clear();
    const TensorId count = add_scalar(condition, DType::int32, below(4));
    condition.outputs = {
        add_node(condition, Op::less, {condition.inputs.back(), count}, DType::boolean)};

    Node loop = {.op = Op::while_loop, .inputs = present_inputs(), .bodies = {condition, body}};
    loop.inputs.push_back(below(4) == 0 ? add_input(DType::int32)
                                        : add_scalar(graph_, DType::int32, 0));
    for (const TensorId id : loop.inputs) {
      loop.outputs.push_back(graph_.add(value_like(graph_.tensors[id])));
    }
    loop.outputs[0] = node().outputs[0];
    node() = std::move(loop);
  }

 private:
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  Node& node() { return graph_.nodes[index_]; }

  void insert(std::ptrdiff_t position, const std::vector<Node>& nodes) {
    graph_.nodes.insert(graph_.nodes.begin() + position, nodes.begin(), nodes.end());
  }

  TensorId add_input(DType type) { return graph_.inputs.emplace_back(graph_.add({.type = type})); }

  std::vector<TensorId> present_inputs() {
    std::vector<TensorId> ids = node().inputs;
    std::erase(ids, kAbsent);
    return ids;
  }

  // A graph of the node alone.
  Graph as_body() {
    Graph body;
    Node inner = node();
    for (TensorId& id : inner.inputs) {
      if (id == kAbsent) continue;
      Tensor input = value_like(graph_.tensors[id]);
      input.is_handle = graph_.tensors[id].is_handle;
      id = body.inputs.emplace_back(body.add(std::move(input)));
    }
    for (std::vector<TensorId>* ids : {&inner.outputs, &inner.intermediates}) {
      for (TensorId& id : *ids) id = body.add(graph_.tensors[id]);
    }
    body.outputs = inner.outputs;
    body.nodes.push_back(std::move(inner));
    return body;
  }

  Graph& graph_;
  std::ptrdiff_t index_;
  std::mt19937& random_;
};

void restructure(Graph& graph, std::mt19937& random) {
  static constexpr void (Restructurer::*kChanges[])() = {
      &Restructurer::delay_through_variable,
      &Restructurer::make_input_a_variable_tensor,
      &Restructurer::wrap_in_branch,
      &Restructurer::wrap_in_loop,
  };
  if (graph.nodes.empty()) return;
  const std::size_t index = random() % graph.nodes.size();
  if (graph.nodes[index].input(0) == kAbsent || graph.nodes[index].outputs.empty()) return;
  Restructurer restructurer(graph, index, random);
  (restructurer.*kChanges[random() % std::size(kChanges)])();
}

}  // namespace

void mutate_module(Module& module, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Signature>& signatures = module.signatures;
  std::erase_if(signatures,
                [](const Signature& signature) { return signature.refusal.has_value(); });
  std::vector<Graph*> graphs;
  for (Signature& signature : signatures) {
    // They would name positions that a change may remove.
    signature.input_names.clear();
    signature.output_names.clear();
    for_each_graph(signature.graph, [&](Graph& graph) { graphs.push_back(&graph); });
  }
  Graph& graph = *graphs[random() % graphs.size()];
  const unsigned choice = random() % 32;
  if (choice == 0) {
    Signature copy = {std::to_string(signatures.size()), graph};
    copy.graph.file_subgraph = static_cast<std::int32_t>(graphs.size() + signatures.size());
    signatures.push_back(std::move(copy));
  } else if (choice < 8) {
    restructure(graph, random);
  } else {
    mutate_graph(graph, seed);
  }
}

}  // namespace plumb::fuzz
