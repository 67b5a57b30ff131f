#include "passes/bodies.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "ops/control/bodies.h"
#include "ops/framework/definition.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// The marks are for the ids from `first` on.
void keep_marked(std::vector<TensorId>& ids, const std::vector<bool>& is_kept,
                 std::size_t first = 0) {
  std::size_t count = first;
  for (std::size_t k = 0; k < is_kept.size(); ++k) {
    if (is_kept[k]) ids[count++] = ids[first + k];
  }
  ids.resize(count);
}

// For each output of a body: the position of the input that it is, if any.
std::vector<std::optional<std::size_t>> passed_inputs(const Graph& body) {
  std::map<TensorId, std::size_t> positions;
  for (std::size_t k = 0; k < body.inputs.size(); ++k) positions[body.inputs[k]] = k;
  std::vector<std::optional<std::size_t>> passed(body.outputs.size());
  for (std::size_t k = 0; k < passed.size(); ++k) {
    const auto found = positions.find(body.outputs[k]);
    if (found != positions.end()) passed[k] = found->second;
  }
  return passed;
}

// For each output of an IF or a WHILE: the argument that it always is, if any.
std::vector<std::optional<std::size_t>> passed_arguments(const Node& node) {
  std::vector<std::optional<std::size_t>> passed = passed_inputs(node.bodies[1]);
  const bool is_loop = node.op == Op::while_loop;
  const auto by_other_branch = passed_inputs(node.bodies[0]);
  for (std::size_t k = 0; k < passed.size(); ++k) {
    if (passed[k] != (is_loop ? k : by_other_branch[k])) passed[k].reset();
  }
  return passed;
}

// Returns, by TensorId, what is read in each tensor's place.
std::vector<TensorId> bypass_in_nodes(Graph& graph) {
  std::vector<TensorId> sources(graph.tensors.size());
  std::iota(sources.begin(), sources.end(), 0);
  for (Node& node : graph.nodes) {
    for (TensorId& id : node.inputs) id = id == kAbsent ? id : sources[id];
    for (Graph& body : node.bodies) {
      const std::vector<TensorId> inner = bypass_in_nodes(body);
      for (TensorId& id : body.outputs) id = inner[id];
    }
    if (!ops::is_control_flow(node) || !ops::check_body_arity(node)) continue;
    const auto passed = passed_arguments(node);
    for (std::size_t k = 0; k < passed.size(); ++k) {
      if (!passed[k]) continue;
      const TensorId source = ops::arguments_of(node)[*passed[k]];
      const TensorId result = node.outputs[k];
      if (same_encoding(graph.tensors[source], graph.tensors[result])) sources[result] = source;
    }
  }
  return sources;
}

bool can_take_value(const Tensor& to, const Tensor& from) {
  return to.unsupported.empty() && from.unsupported.empty() && to.type == from.type &&
         (!to.quant.per_channel() || to.shape == from.shape);
}

void append_reshape(Graph& graph, TensorId from, TensorId to, const Node& origin,
                    std::vector<Node>& nodes) {
  Node& reshape = nodes.emplace_back(derived_node(origin, Op::reshape, {from}, {to}));
  set_new_shape(graph, reshape, graph.tensors[to].shape);
}

}  // namespace

bool has_effects(const Graph& graph, const Node& node) {
  const auto is_variable = [&](TensorId id) {
    return id != kAbsent && graph.tensors[id].is_variable;
  };
  const auto body_has_effects = [](const Graph& body) {
    return std::ranges::any_of(body.nodes,
                               [&](const Node& inner) { return has_effects(body, inner); });
  };
  // An unknown operator without results can only be there for an effect.
  return ops::definition_of(node.op).traits.has_effects ||
         (node.outputs.empty() && node.bodies.empty()) ||
         std::ranges::any_of(node.inputs, is_variable) ||
         std::ranges::any_of(node.bodies, body_has_effects);
}

void keep_arguments(Node& node, const std::vector<bool>& is_kept) {
  keep_marked(node.inputs, is_kept, ops::first_argument(node));
  for (Graph& body : node.bodies) keep_marked(body.inputs, is_kept);
  if (node.op != Op::while_loop) return;
  keep_marked(node.bodies[1].outputs, is_kept);
  keep_marked(node.outputs, is_kept);
}

void keep_results_of_branches(Node& node, const std::vector<bool>& is_kept) {
  for (Graph& branch : node.bodies) keep_marked(branch.outputs, is_kept);
  keep_marked(node.outputs, is_kept);
}

void bypass_unchanged_values(Graph& graph) { bypass_in_nodes(graph); }

bool take_shape(Tensor& to, const Tensor& from) {
  if (!can_take_value(to, from)) return false;
  to.shape = from.shape;
  return true;
}

bool take_value(Tensor& to, const Tensor& from) {
  if (!take_shape(to, from)) return false;
  if (!from.is_constant()) return true;
  to.data = from.data;
  to.encoding = from.encoding;
  to.is_handle = from.is_handle;
  to.variable = from.variable;
  return true;
}

void move_constants_into_bodies(Graph& graph, Node& node) {
  const std::span<const TensorId> arguments = ops::arguments_of(node);
  std::vector<bool> is_kept(arguments.size(), true);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Tensor& value = graph.tensors[arguments[k]];
    if (!value.is_constant()) continue;
    std::vector<Tensor*> takers;
    for (Graph& body : node.bodies) takers.push_back(&body.tensors[body.inputs[k]]);
    if (node.op == Op::while_loop) {
      if (node.bodies[1].outputs[k] != node.bodies[1].inputs[k]) continue;
      takers.push_back(&graph.tensors[node.outputs[k]]);
    }
    const auto fits = [&](const Tensor* taker) { return can_take_value(*taker, value); };
    if (!std::ranges::all_of(takers, fits)) continue;
    for (Tensor* const taker : takers) take_value(*taker, value);
    is_kept[k] = false;
  }
  keep_arguments(node, is_kept);
}

void append_copy(Graph& graph, TensorId from, TensorId to, const Node& origin,
                 std::vector<Node>& nodes) {
  const Tensor& source = graph.tensors[from];
  const Tensor& target = graph.tensors[to];
  // A RESHAPE between two stated scales would requantize, so the bytes pass a tensor without any.
  if (source.quant.states_scale() && target.quant.states_scale() && source.quant != target.quant) {
    const TensorId bare = graph.add({source.name + "/bytes", source.type, source.shape});
    append_reshape(graph, from, bare, origin, nodes);
    from = bare;
  }
  append_reshape(graph, from, to, origin, nodes);
}

std::vector<TensorId> append_body(Graph& graph, Graph body, std::span<const TensorId> arguments,
                                  const Node& origin, std::vector<Node>& nodes) {
  std::vector<TensorId> outer_ids(body.tensors.size(), kAbsent);
  const auto move_out = [&](TensorId& id) {
    if (id == kAbsent) return;
    if (outer_ids[id] == kAbsent) outer_ids[id] = graph.add(std::move(body.tensors[id]));
    id = outer_ids[id];
  };
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    TensorId input = body.inputs[k];
    if (same_encoding(body.tensors[input], graph.tensors[arguments[k]])) {
      outer_ids[input] = arguments[k];
    } else if (!body.tensors[input].is_constant()) {
      move_out(input);
      append_copy(graph, arguments[k], input, origin, nodes);
    }
  }
  for (Node& node : body.nodes) {
    for (std::vector<TensorId>* ids : {&node.inputs, &node.outputs, &node.intermediates}) {
      std::ranges::for_each(*ids, move_out);
    }
    nodes.push_back(std::move(node));
  }
  std::ranges::for_each(body.outputs, move_out);
  return std::move(body.outputs);
}

}  // namespace plumb::passes
