#include "ir/module.h"

#include <algorithm>
#include <map>
#include <utility>

namespace plumb::inline ir {
namespace {

class VariableNumbering {
 public:
  explicit VariableNumbering(Module& module) : module_(module) {}

  void number(Graph& graph) {
    for (const Node& node : graph.nodes) {
      if (node.op != Op::var_handle) continue;
      const auto& name = node.options_as<VarHandleOptions>();
      for (const TensorId id : node.outputs) {
        graph.tensors[id].is_handle = true;
        graph.tensors[id].variable =
            find_or_add(by_name_, {name.container, name.shared_name}, name.shared_name, name);
      }
    }
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      Tensor& tensor = graph.tensors[id];
      if (!tensor.is_variable) continue;
      tensor.variable = find_or_add(by_place_, {graph.file_subgraph, id}, tensor.name, {});
    }
  }

 private:
  template <class Key>
  VariableId find_or_add(std::map<Key, VariableId>& known, const Key& key, const std::string& name,
                         const VarHandleOptions& handle_name) {
    const auto [entry, is_new] = known.try_emplace(key, module_.variables.size());
    if (is_new) {
      module_.variables.push_back({.name = name, .shape = {0}});
      module_.handle_names.push_back(handle_name);
    }
    return entry->second;
  }

  Module& module_;
  std::map<std::pair<std::string, std::string>, VariableId> by_name_;
  std::map<std::pair<std::int32_t, TensorId>, VariableId> by_place_;
};

}  // namespace

void number_variables(Module& module) {
  VariableNumbering numbering(module);
  for (Signature& signature : module.signatures) {
    for_each_graph(signature.graph, [&](Graph& graph) { numbering.number(graph); });
  }
}

Module module_of(Graph graph) {
  std::int32_t subgraphs = 0;
  for_each_graph(graph, [&](Graph& part) { part.file_subgraph = subgraphs++; });
  Module module;
  module.signatures.emplace_back().graph = std::move(graph);
  number_variables(module);
  for (const StateTensors& state : module.signatures[0].graph.states) {
    const std::size_t count = std::max<std::size_t>(module.variables.size(), state.variable + 1);
    module.variables.resize(count, {.shape = {0}});
    module.handle_names.resize(count);
  }
  return module;
}

}  // namespace plumb::inline ir
