#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/adapters/repeating_loops.h"
#include "kernels/vector/depthwise/sliding/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_sliding_dot(const KernelCall& call) {
  run_adapted<run_sliding_depthwise<DepthwiseQuadMath>>(call);
}

}  // namespace plumb::PLUMB_ISA
