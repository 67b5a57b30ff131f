// The flat method's entry points for every base instruction set.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_flat_float(const KernelCall& call) { flat::run<FloatMath<true>>(call); }
void depthwise_flat_wide(const KernelCall& call) { flat::run<DoubleMath>(call); }

}  // namespace plumb::PLUMB_ISA
