// Moves values and nodes across the edge of an IF's or a WHILE's bodies.
//
// An invariant is a value that a WHILE's body hands on to the next iteration as it came.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace plumb::passes {

// Whether running a node changes anything besides its outputs, also by way of its bodies.
bool has_effects(const Graph& graph, const Node& node);

// Removes from an IF or a WHILE, and from its bodies, each argument that is not marked. A WHILE
// loses the same results. Both take a node that has passed ops::check_body_arity.
void keep_arguments(Node& node, const std::vector<bool>& is_kept);
void keep_results_of_branches(Node& node, const std::vector<bool>& is_kept);

// Makes the readers of each invariant, and of each value that both branches of an IF pass on, read
// the node's input instead, at any depth. The graph's own outputs stay as they are.
void bypass_unchanged_values(Graph& graph);

// Make `to` stand for the same bytes as `from`, under its own name and quantization. The second
// also gives it a constant's value. Each returns false, and changes nothing, if the two do not fit.
bool take_shape(Tensor& to, const Tensor& from);
bool take_value(Tensor& to, const Tensor& from);

// Moves each constant argument of an IF, and each constant invariant of a WHILE, into the bodies,
// where it can be folded and packed. The node has passed ops::check_body_arity.
void move_constants_into_bodies(Graph& graph, Node& node);

// Appends to `nodes` what gives `to` the stored bytes of `from`, on behalf of `origin`. The two
// have one type and shape.
void append_copy(Graph& graph, TensorId from, TensorId to, const Node& origin,
                 std::vector<Node>& nodes);

// Appends the nodes of a resolved body to `nodes`, with tensors that it adds to `graph`. Its inputs
// have taken the values of `arguments`. Returns the ids of its outputs in `graph`.
std::vector<TensorId> append_body(Graph& graph, Graph body, std::span<const TensorId> arguments,
                                  const Node& origin, std::vector<Node>& nodes);

}  // namespace plumb::passes
