#include "kernels/table/conv.h"

#include "kernels/opencl/conv_table.h"
#include "kernels/table/vector_conv_neon.h"
#include "kernels/table/vector_conv_x86.h"

namespace plumb::table {

std::span<ConvRows* const> convolutions() {
  static constexpr ConvRows* kLists[] = {
  // A microcontroller does not pack for larger machines.
#if __ARM_ARCH_PROFILE != 'M'
    x86::conv_kernels,
    neon::conv_kernels,
    opencl::conv_kernels,
#endif
    cortex_m_convolutions,
    scalar_convolutions,
  };
  return kLists;
}

const ConvKernel* choose_convolution(const ConvProblem& problem, Features available) {
  const ConvKernel* best = nullptr;
  for (ConvRows* const rows : convolutions()) best = cheapest_row(rows(), problem, available, best);
  return best;
}

}  // namespace plumb::table
