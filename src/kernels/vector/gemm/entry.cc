#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {

void conv_float(const KernelCall& call) { Gemm<FloatMath<true>>(call).run(); }
void conv_q8(const KernelCall& call) { Gemm<PairMath>(call).run(); }
void conv_wide(const KernelCall& call) { Gemm<DoubleMath>(call).run(); }

}  // namespace plumb::PLUMB_ISA
