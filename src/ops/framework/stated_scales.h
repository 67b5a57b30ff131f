// Honours the scales and zero points that a file states and an operator's kernels would pass over.
//
// There are two kinds. A RESHAPE, a pooling or a MAXIMUM works on stored values, and is right only
// if its inputs and outputs share one quantization. A layer adds its bias to its sums as it is,
// which is right only if the bias has their scale. TFLite takes both for granted. Where a file says
// otherwise, Plumb splits the node into several for which both do hold:
//
//     x --RESHAPE--> y     becomes     x --RESHAPE--> t --QUANTIZE--> y
//
// where t has the shape of y and the quantization of x. Lowering does this node by node, and
// `optimize` writes the result, so that other runtimes compute the same.
#pragma once

#include <vector>

#include "ops/framework/operator.h"

namespace plumb::ops {

// Fails if an inferred node needs to be split, and cannot be.
Status check_stated_scales(const NodeView& view);

// The nodes to run in place of one that has passed that check, or none if it can run as it is. It
// adds the tensors that they need.
std::vector<Node> make_scales_explicit(Graph& graph, const Node& node);

}  // namespace plumb::ops
