// Holds a convolution's row to the kernel contract, on random layers that shrink when they fail.
#pragma once

#include "kernels/api/conv.h"

namespace plumb::conv_test {

// Prints the simplest failing layer that it can find. RC_PARAMS sets the seed and the count, as in
// RC_PARAMS="seed=7 max_success=5000".
bool passes_random_layers(const ConvKernel& row);

}  // namespace plumb::conv_test
