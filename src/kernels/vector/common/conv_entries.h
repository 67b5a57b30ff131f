// The entry points of the vector convolutions. Each is one method with one Multiplication, and
// kernels/table/vector_conv_*.cc says which.
#pragma once

#include "kernels/vector/common/entry.h"

namespace plumb {

PLUMB_DECLARE_VECTOR_KERNEL(conv_float);
PLUMB_DECLARE_VECTOR_KERNEL(conv_float_sums);
PLUMB_DECLARE_VECTOR_KERNEL(conv_q8);
PLUMB_DECLARE_VECTOR_KERNEL(conv_q16);
PLUMB_DECLARE_VECTOR_KERNEL(conv_wide);
PLUMB_DECLARE_VECTOR_KERNEL(conv_winograd_float);
PLUMB_DECLARE_VECTOR_KERNEL(conv_winograd_q8);
PLUMB_DECLARE_VECTOR_KERNEL(depthwise_piecewise_float);
PLUMB_DECLARE_VECTOR_KERNEL(depthwise_flat_float);
PLUMB_DECLARE_VECTOR_KERNEL(depthwise_flat_q8);
PLUMB_DECLARE_VECTOR_KERNEL(depthwise_flat_q16);
PLUMB_DECLARE_VECTOR_KERNEL(depthwise_flat_wide);
PLUMB_DECLARE_VECTOR_KERNEL(depthwise_sliding_float);

// The rest are compiled only for some instruction sets.

namespace generic {
KernelFunction depthwise_zipped_q8;
}

namespace sse41 {
KernelFunction depthwise_zipped_q8;
}

namespace avx2 {
KernelFunction conv_direct_float, conv_q8_few_pixels, depthwise_indirect_float,
    depthwise_indirect_q8, depthwise_zipped_q8;
}

namespace avx512 {
KernelFunction conv_direct_float, conv_q8_few_pixels, depthwise_indirect_float,
    depthwise_indirect_q8, depthwise_zipped_q8;
}

namespace avxvnni {
KernelFunction conv_dot, conv_float_sums, depthwise_flat_dot, depthwise_indirect_dot,
    depthwise_zipped_dot;
}

namespace avx512vnni {
KernelFunction conv_dot, conv_float_sums, conv_planar_dot, depthwise_flat_dot,
    depthwise_indirect_dot, depthwise_zipped_dot;
}

namespace neon32 {
KernelFunction conv_dot, depthwise_listed_bytes, depthwise_listed_q8;
}

namespace neon {
KernelFunction conv_dot, depthwise_listed_bytes, depthwise_listed_q8;
}

namespace neon_dot {
KernelFunction conv_dot, conv_float_sums, depthwise_flat_dot, depthwise_listed_bytes,
    depthwise_sliding_dot;
KernelFunction conv_half, depthwise_flat_half, depthwise_sliding_half;
}

namespace neon_i8mm {
KernelFunction conv_dot, conv_float_sums;
}

}  // namespace plumb
