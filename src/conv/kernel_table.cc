// Alone in this file, because exported firmware has a shorter table in its place.
#include "conv/conv_plan.h"
#include "kernels/cortex_m/conv_table.h"
#include "kernels/opencl/conv_table.h"
#include "kernels/portable/conv.h"
#include "kernels/reference/conv.h"
#include "kernels/table/vector_conv_neon.h"
#include "kernels/table/vector_conv_x86.h"

namespace plumb::conv {

std::span<const ConvKernelList> conv_kernel_table() {
  static constexpr ConvKernelList kFamilies[] = {
    cortex_m::conv_kernels,
#if __ARM_ARCH_PROFILE != 'M'
    x86::conv_kernels,
    neon::conv_kernels,
    opencl::conv_kernels,
#endif
    portable::conv_kernels,
    reference::conv_kernels,
  };
  return kFamilies;
}

}  // namespace plumb::conv
