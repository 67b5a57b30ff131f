// The gemm method's entry point for products of bytes.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {

void conv_dot(const KernelCall& call) { gemm::Loops<QuadMath>(call).run(); }

}  // namespace plumb::PLUMB_ISA
