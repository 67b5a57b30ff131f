// Adds seeded random uses of the operators that convolutional networks seldom have.
#pragma once

#include "support/graph_builder.h"
#include "support/random_layers.h"

namespace plumb::test {

// Adds a few nodes that read the NHWC activation `x`, and returns their result, which is one too.
// That result never jumps as `x` changes, so kernels that round differently still nearly agree.
TensorId add_unusual_operators(GraphBuilder& builder, RandomLayers& layers, TensorId x);

}  // namespace plumb::test
