#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_flat_dot(const KernelCall& call) { run_flat_depthwise<DepthwiseQuadMath>(call); }

}  // namespace plumb::PLUMB_ISA
