// The flat method's entry point for 8-bit layers, where int16 is multiplied in pairs.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {

void depthwise_flat_q8(const KernelCall& call) { flat::run<PairMath>(call); }

}  // namespace plumb::PLUMB_ISA
