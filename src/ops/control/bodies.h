// IF and WHILE, which run other graphs.
//
// IF's input 0 is its condition, and its other inputs are those of either branch. WHILE carries its
// inputs from one iteration to the next: they correspond one for one to the inputs of both its
// graphs, to the outputs of the second, and to its own outputs. Values cross as stored bytes,
// whatever their quantization on either side.
#pragma once

#include <cstddef>
#include <span>

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::ops {

inline bool is_control_flow(const Node& node) {
  return node.op == Op::if_else || node.op == Op::while_loop;
}

// Fails unless an IF or a WHILE and its bodies agree in how many inputs and outputs they have.
// Until a node has passed, nothing may rely on those positions.
Status check_body_arity(const Node& node);

// Where the inputs that a node hands to its bodies begin.
inline std::size_t first_argument(const Node& node) { return node.op == Op::if_else ? 1 : 0; }

inline std::span<const TensorId> arguments_of(const Node& node) {
  return std::span(node.inputs).subspan(first_argument(node));
}

// Whether a tensor can decide between two branches, or the end of a loop.
inline bool is_condition(const Tensor& tensor) {
  return tensor.type == DType::boolean && tensor.shape.elements() == 1;
}

}  // namespace plumb::ops
