#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_flat_float(const KernelCall& call) { run_flat_depthwise<FloatMath<true>>(call); }
void depthwise_flat_wide(const KernelCall& call) { run_flat_depthwise<DoubleMath>(call); }

}  // namespace plumb::PLUMB_ISA
