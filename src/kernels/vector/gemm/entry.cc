// The gemm method's entry points for every base instruction set.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {

void conv_float(const KernelCall& call) { gemm::Loops<FloatMath<true>>(call).run(); }
void conv_q8(const KernelCall& call) { gemm::Loops<PairMath>(call).run(); }
void conv_wide(const KernelCall& call) { gemm::Loops<DoubleMath>(call).run(); }

}  // namespace plumb::PLUMB_ISA
