#include <algorithm>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "passes/thread_state.h"

namespace plumb::passes {
namespace {

// Adds each variable that the graph has a handle of to `used`.
void add_handle_nodes(Graph& graph, const Module& module, std::set<VariableId>& used) {
  std::set<TensorId> handles;
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) {
      if (id != kAbsent && graph.tensors[id].is_handle) handles.insert(id);
    }
  }
  std::vector<Node> nodes;
  for (const TensorId id : handles) {
    Tensor& handle = graph.tensors[id];
    handle.data = {};
    used.insert(handle.variable);
    nodes.push_back({.op = Op::var_handle,
                     .outputs = {id},
                     .options = module.handle_names[handle.variable],
                     .file_subgraph = graph.file_subgraph});
  }
  graph.nodes.insert(graph.nodes.begin(), nodes.begin(), nodes.end());
}

Graph make_initializer(const Module& module, std::vector<VariableId> variables) {
  // By name, because the numbers change when the file is read again.
  std::ranges::sort(variables, {}, [&](VariableId id) {
    return std::tie(module.handle_names[id].container, module.handle_names[id].shared_name);
  });
  Graph graph;
  graph.file_subgraph = kNoSubgraph;
  for (const VariableId id : variables) {
    const Tensor& value = module.variables[id];
    const TensorId handle = graph.add(
        {.name = value.name + "/handle", .type = DType::int32, .is_handle = true, .variable = id});
    graph.nodes.push_back(
        {.op = Op::var_handle, .outputs = {handle}, .options = module.handle_names[id]});
    graph.nodes.push_back({.op = Op::assign_variable, .inputs = {handle, graph.add(value)}});
  }
  return graph;
}

}  // namespace

void spell_out_variables(Module& module) {
  std::set<VariableId> all_used;
  std::vector<Graph*> users;
  for (Signature& signature : module.signatures) {
    if (signature.refusal) continue;
    std::set<VariableId> used;
    for_each_graph(signature.graph, [&](Graph& graph) { add_handle_nodes(graph, module, used); });
    if (!used.empty()) users.push_back(&signature.graph);
    all_used.merge(used);
  }
  const Node call = {.op = Op::call_once,
                     .bodies = {make_initializer(module, {all_used.begin(), all_used.end()})}};
  for (Graph* const graph : users) graph->nodes.insert(graph->nodes.begin(), call);
}

}  // namespace plumb::passes
