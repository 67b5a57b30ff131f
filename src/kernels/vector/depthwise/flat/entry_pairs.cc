#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_flat_q8(const KernelCall& call) { run_flat_depthwise<PairMath>(call); }

}  // namespace plumb::PLUMB_ISA
