// The gemm method's entry point for layers with so few pixels that fetching weights takes the time.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {

void conv_q8_few_pixels(const KernelCall& call) { gemm::Loops<BytePairMath>(call).run(); }

}  // namespace plumb::PLUMB_ISA
