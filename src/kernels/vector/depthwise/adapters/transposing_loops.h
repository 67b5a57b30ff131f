// Runs an NHWC depthwise kernel on small NCHW planes. See packing/transpose_plan.h.
#pragma once

#include "kernels/vector/depthwise/adapters/transposing.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

void run_transposed(const KernelCall& call, KernelFunction* inner_kernel);

// Any other layer goes straight to the inner kernel.
PLUMB_INLINE void run_transposing(const KernelCall& call, KernelFunction* inner_kernel) {
  is_transposed(load<ConvParams>(call.params)) ? run_transposed(call, inner_kernel)
                                               : inner_kernel(call);
}

}  // namespace plumb::PLUMB_ISA
