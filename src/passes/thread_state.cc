#include "passes/thread_state.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "ops/framework/definition.h"
#include "passes/bodies.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// For each variable that a node's bodies use: whether they change it.
std::map<VariableId, bool> variables_in_bodies(const Node& node) {
  std::map<VariableId, bool> is_changed;
  for (const Graph& body : node.bodies) {
    for_each_graph(body, [&](const Graph& graph) {
      for (const Node& inner : graph.nodes) {
        for (const TensorId id : inner.inputs) {
          if (id == kAbsent || graph.tensors[id].variable == kNoVariable) continue;
          is_changed[graph.tensors[id].variable] |= inner.op != Op::read_variable;
        }
      }
    });
  }
  return is_changed;
}

// Follows the value of each variable through one graph.
class StateThreader {
 public:
  StateThreader(Graph& graph, const std::vector<Tensor>& variables)
      : graph_(graph),
        variables_(variables),
        sources_(graph.tensors.size()),
        is_output_(graph.tensors.size()) {
    std::iota(sources_.begin(), sources_.end(), 0);
    for (const TensorId id : graph.outputs) is_output_[id] = true;
    for (Node& node : std::exchange(graph.nodes, {})) thread(node);
  }

  // The tensors that hold a variable when the graph begins and when it ends.
  StateTensors& state_of(VariableId variable) {
    const auto [entry, is_new] = states_.try_emplace(variable);
    if (is_new) {
      const TensorId before = add_value(variable);
      entry->second = {variable, before, before};
    }
    return entry->second;
  }

  [[nodiscard]] const std::map<VariableId, StateTensors>& states() const { return states_; }

 private:
  TensorId add_value(VariableId variable) {
    const Tensor& form = variables_[variable];
    return graph_.add({form.name, form.type, form.shape, form.quant});
  }

  // A variable's present value. It is never a constant, since its readers were checked without one.
  TensorId value_of(VariableId variable, const Node& reader) {
    TensorId& value = state_of(variable).after;
    if (graph_.tensors[value].is_constant()) {
      const TensorId copy = add_value(variable);
      append_copy(graph_, std::exchange(value, copy), copy, reader, graph_.nodes);
    }
    return value;
  }

  void thread(Node& node) {
    for (TensorId& id : node.inputs) id = id == kAbsent ? id : sources_[id];
    if (node.op == Op::read_variable) return read(node);
    if (node.op == Op::assign_variable) {
      state_of(graph_.tensors[node.inputs[0]].variable).after = node.inputs[1];
      return;
    }
    thread_variable_tensors(node);
    thread_bodies(node);
    graph_.nodes.push_back(std::move(node));
  }

  void read(const Node& node) {
    const VariableId variable = graph_.tensors[node.inputs[0]].variable;
    const TensorId result = node.outputs[0];
    if (!is_output_[result] &&
        states_.try_emplace(variable, StateTensors{variable, result, result}).second) {
      return;
    }
    const TensorId value = value_of(variable, node);
    if (!is_output_[result] && same_encoding(graph_.tensors[value], graph_.tensors[result])) {
      sources_[result] = value;
    } else {
      append_copy(graph_, value, result, node, graph_.nodes);
    }
  }

  void thread_variable_tensors(Node& node) {
    for (const std::size_t position : ops::definition_of(node.op).roles.state) {
      const TensorId id = node.input(position);
      if (id == kAbsent || !graph_.tensors[id].is_variable) continue;
      const VariableId variable = graph_.tensors[id].variable;
      node.inputs[position] = value_of(variable, node);
      node.outputs.push_back(state_of(variable).after = add_value(variable));
    }
  }

  void thread_bodies(Node& node) {
    const std::map<VariableId, bool> is_changed = variables_in_bodies(node);
    if (is_changed.empty()) return;
    const bool is_loop = node.op == Op::while_loop;
    for (Graph& body : node.bodies) {
      StateThreader inner(body, variables_);
      const bool gives_condition = is_loop && &body == node.bodies.data();
      for (const auto& [variable, changes] : is_changed) {
        const StateTensors& state = inner.state_of(variable);
        body.inputs.push_back(state.before);
        if (is_loop ? !gives_condition : changes) body.outputs.push_back(state.after);
      }
    }
    for (const auto& [variable, changes] : is_changed) {
      node.inputs.push_back(value_of(variable, node));
      if (is_loop || changes) node.outputs.push_back(add_value(variable));
      if (changes) state_of(variable).after = node.outputs.back();
    }
  }

  Graph& graph_;
  const std::vector<Tensor>& variables_;
  std::vector<TensorId> sources_;  // By TensorId: what is read in a tensor's place.
  std::vector<bool> is_output_;
  std::map<VariableId, StateTensors> states_;
};

}  // namespace

void thread_state(Graph& graph, const std::vector<Tensor>& variables) {
  const StateThreader threader(graph, variables);
  for (const auto& [variable, state] : threader.states()) graph.states.push_back(state);
}

}  // namespace plumb::passes
