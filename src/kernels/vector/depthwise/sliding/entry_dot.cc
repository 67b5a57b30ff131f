// The sliding method's entry point for a dot product of bytes.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/sliding/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_sliding_dot(const KernelCall& call) { sliding::run<DepthwiseQuadMath>(call); }

}  // namespace plumb::PLUMB_ISA
