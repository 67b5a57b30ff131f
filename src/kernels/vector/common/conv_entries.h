// Entry points of the vector convolutions: a loop nest and a Scheme each.
#pragma once

#include "kernels/vector/common/entry.h"

// Likewise for the instruction sets with a byte dot product, which compile kernels/simd/dot/.
#define PLUMB_DECLARE_DOT_KERNEL(function) \
  namespace avxvnni {                      \
  KernelFunction function;                 \
  }                                        \
  namespace avx512vnni {                   \
  KernelFunction function;                 \
  }                                        \
  namespace neon_dot {                     \
  KernelFunction function;                 \
  }                                        \
  static_assert(true)

namespace plumb {

PLUMB_DECLARE_SIMD_KERNEL(depthwise_sliding_float);
PLUMB_DECLARE_SIMD_KERNEL(depthwise_paired_q8);
PLUMB_DECLARE_SIMD_KERNEL(depthwise_indirect_float);
PLUMB_DECLARE_SIMD_KERNEL(depthwise_indirect_q8);
PLUMB_DECLARE_SIMD_KERNEL(depthwise_flat_float);
PLUMB_DECLARE_SIMD_KERNEL(depthwise_flat_q8);
PLUMB_DECLARE_SIMD_KERNEL(depthwise_flat_wide);
PLUMB_DECLARE_SIMD_KERNEL(conv_float);
PLUMB_DECLARE_SIMD_KERNEL(conv_q8);
PLUMB_DECLARE_SIMD_KERNEL(conv_q8_few_pixels);
PLUMB_DECLARE_SIMD_KERNEL(conv_wide);

PLUMB_DECLARE_DOT_KERNEL(depthwise_zipped_dot);
PLUMB_DECLARE_DOT_KERNEL(depthwise_sliding_dot);
PLUMB_DECLARE_DOT_KERNEL(depthwise_indirect_dot);
PLUMB_DECLARE_DOT_KERNEL(depthwise_flat_dot);
PLUMB_DECLARE_DOT_KERNEL(conv_dot);
PLUMB_DECLARE_DOT_KERNEL(conv_dot_to_floats);

}  // namespace plumb
