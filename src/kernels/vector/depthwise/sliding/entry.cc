// The sliding method's entry point for float32.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/sliding/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_sliding_float(const KernelCall& call) { sliding::run<FloatMath<false>>(call); }

}  // namespace plumb::PLUMB_ISA
