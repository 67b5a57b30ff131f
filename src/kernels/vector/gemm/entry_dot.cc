#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {

void conv_dot(const KernelCall& call) { Gemm<QuadMath>(call).run(); }

}  // namespace plumb::PLUMB_ISA
