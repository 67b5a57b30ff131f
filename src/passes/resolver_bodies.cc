// The part of Resolver that deals with IF and WHILE.
#include <algorithm>
#include <utility>

#include "core/error.h"
#include "ops/control/bodies.h"
#include "ops/framework/registry.h"
#include "passes/bodies.h"
#include "passes/passes.h"
#include "passes/resolver.h"

namespace plumb::passes {
namespace {

std::optional<bool> constant_condition(const Tensor& tensor) {
  if (!tensor.is_constant() || !ops::is_condition(tensor)) return std::nullopt;
  return tensor.data.bytes[0] != std::byte{0};
}

// About the memory that a copy of a graph takes. Its constants are shared.
std::int64_t bytes_of_copy(const Graph& graph) {
  std::size_t bytes = 0;
  for_each_graph(graph, [&](const Graph& part) {
    bytes += sizeof part + (part.inputs.size() + part.outputs.size()) * sizeof(TensorId);
    for (const Tensor& tensor : part.tensors) {
      bytes += sizeof tensor + tensor.name.size() + 2 * tensor.quant.scales.size() * sizeof(float);
    }
    for (const Node& node : part.nodes) {
      std::size_t words = node.inputs.size() + node.outputs.size() + node.intermediates.size();
      if (const auto* own = std::get_if<ReshapeOptions>(&node.options)) words += own->shape.size();
      if (const auto* own = std::get_if<SqueezeOptions>(&node.options)) words += own->axes.size();
      bytes += sizeof node + words * sizeof(std::int32_t);
    }
  });
  return static_cast<std::int64_t>(bytes);
}

bool changes_state(const Graph& graph) {
  bool changes = false;
  for_each_graph(graph, [&](const Graph& part) {
    changes |= std::ranges::any_of(part.nodes, [&](const Node& node) {
      return node.op != Op::foreign && node.bodies.empty() && has_effects(part, node);
    });
  });
  return changes;
}

}  // namespace

Status Resolver::resolve_control_flow(Node& node, Trust& trust) {
  if (const Status arity = ops::check_body_arity(node); !arity) {
    trust = Trust::inferred;  // This fault depends on no shape, so it always counts.
    return arity;
  }
  move_constants_into_bodies(graph_, node);
  return node.op == Op::if_else ? resolve_if(node, trust) : resolve_while(node, trust);
}

Status Resolver::resolve_if(Node& node, Trust& trust) {
  const std::span<const TensorId> arguments = ops::arguments_of(node);
  const std::optional<bool> condition = constant_condition(graph_.tensors[node.inputs[0]]);
  Refusal of_bodies;
  if (!condition) {
    if (resolution_.variables.are_being_initialized()) {
      return unsupported("in an initializer, its condition must be known when Plumb loads");
    }
    for (Graph& branch : node.bodies) resolve_body(branch, arguments, of_bodies);
    return infer_with_bodies(node, of_bodies, trust);
  }
  // The other branch never runs, so it may hold anything.
  Graph& taken = node.bodies[*condition ? 0 : 1];
  resolve_body(taken, arguments, of_bodies);
  drop_dead_code(taken);
  node.bodies[*condition ? 1 : 0] = taken;
  PLUMB_TRY(infer_with_bodies(node, of_bodies, trust));
  if (trust != Trust::inferred) return {};
  std::vector<Node> nodes;
  const std::vector<TensorId> results =
      append_body(graph_, std::move(taken), arguments, node, nodes);
  if (replace(node, results, std::move(nodes))) return {};
  return invalid("one of its results has scales for another shape");
}

Status Resolver::resolve_while(Node& node, Trust& trust) {
  if (resolution_.variables.are_being_initialized()) {
    if (trust == Trust::inferred && unroll(node, node.bodies)) return {};
    return unsupported("in an initializer, it must end within ", kMaxUnrolledIterations,
                       " iterations that Plumb can compute when it loads");
  }
  std::vector<Graph> unresolved;
  if (trust == Trust::inferred && may_copy(node.bodies[0]) && may_copy(node.bodies[1])) {
    unresolved = node.bodies;
  }
  Refusal of_bodies;
  for (Graph& body : node.bodies) resolve_body(body, node.inputs, of_bodies);
  const bool can_loop =
      of_bodies.is_empty() && trust == Trust::inferred && ops::infer_node(graph_, node);
  if (!can_loop && !unresolved.empty() && unroll(node, unresolved)) return {};
  PLUMB_TRY(infer_with_bodies(node, of_bodies, trust));
  if (changes_state(node.bodies[0])) return unsupported("its condition changes a variable");
  return {};
}

Status Resolver::infer_with_bodies(const Node& node, const Refusal& of_bodies, Trust& trust) {
  refusal_.add(of_bodies);
  if (!of_bodies.is_empty()) trust = std::max(trust, Trust::declared);
  return trust == Trust::inferred ? ops::infer_node(graph_, node)
                                  : ops::check_support(graph_, node);
}

void Resolver::resolve_body(Graph& body, std::span<const TensorId> arguments, Refusal& refusal) {
  trust_.resize(graph_.tensors.size(), Trust::inferred);
  Resolver inner(body, resolution_, refusal);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Trust trust = trust_[arguments[k]];
    // If they do not fit, the node's own check says why.
    const bool fits = trust != Trust::missing &&
                      take_shape(body.tensors[body.inputs[k]], graph_.tensors[arguments[k]]);
    inner.trust_[body.inputs[k]] = fits ? trust : Trust::missing;
  }
  inner.resolve_nodes();
  if (follower_ && inner.follower_) follower_->include(*inner.follower_);
}

bool Resolver::unroll(const Node& loop, std::span<const Graph> bodies) {
  if (!ops::check_support(graph_, loop)) return false;
  const std::size_t tensors = graph_.tensors.size();
  std::vector<Node> nodes;
  std::optional<std::vector<TensorId>> carried = loop.inputs;
  for (int iteration = 0; carried && iteration <= kMaxUnrolledIterations; ++iteration) {
    const auto verdict = append_iteration(loop, bodies[0], *carried, nodes);
    const auto goes_on =
        verdict ? constant_condition(graph_.tensors[verdict->front()]) : std::nullopt;
    if (!goes_on) break;
    if (!*goes_on) return replace(loop, *carried, std::move(nodes));
    carried = append_iteration(loop, bodies[1], *carried, nodes);
  }
  graph_.tensors.resize(tensors);
  return false;
}

// Returns the ids of the body's outputs, or nothing if it cannot run on these values.
std::optional<std::vector<TensorId>> Resolver::append_iteration(const Node& loop, const Graph& body,
                                                                std::span<const TensorId> carried,
                                                                std::vector<Node>& nodes) {
  if (!may_copy(body)) return std::nullopt;
  Graph copy = body;
  for (std::size_t k = 0; k < carried.size(); ++k) {
    if (!take_value(copy.tensors[copy.inputs[k]], graph_.tensors[carried[k]])) return std::nullopt;
  }
  Refusal refusal;
  resolve_body(copy, carried, refusal);
  if (!refusal.is_empty()) return std::nullopt;
  drop_dead_code(copy);
  return append_body(graph_, std::move(copy), carried, loop, nodes);
}

// Arranges for `nodes` to take the place of `node`, whose outputs get the values of `results`.
bool Resolver::replace(const Node& node, std::span<const TensorId> results,
                       std::vector<Node> nodes) {
  std::vector<Tensor> outputs;
  for (std::size_t k = 0; k < results.size(); ++k) {
    const Tensor& result = graph_.tensors[results[k]];
    Tensor& output = outputs.emplace_back(graph_.tensors[node.outputs[k]]);
    if (result.is_variable || !take_value(output, result)) return false;
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    const bool is_constant = outputs[k].is_constant();
    graph_.tensors[node.outputs[k]] = std::move(outputs[k]);
    if (!is_constant) append_copy(graph_, results[k], node.outputs[k], node, nodes);
  }
  replacements_[&node] = std::move(nodes);
  return true;
}

bool Resolver::may_copy(const Graph& body) {
  if (resolution_.growth_bytes_left < 0) return false;
  resolution_.growth_bytes_left -= bytes_of_copy(body);
  return resolution_.growth_bytes_left >= 0;
}

}  // namespace plumb::passes
