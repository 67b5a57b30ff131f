// The flat method's entry point for a dot product of bytes.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_flat_dot(const KernelCall& call) { flat::run<DepthwiseQuadMath>(call); }

}  // namespace plumb::PLUMB_ISA
