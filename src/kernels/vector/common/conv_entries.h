// The entry points of the vector convolutions. Each is one method with one Multiplication, and
// kernels/table/vector_conv_*.cc says which.
#pragma once

#include "kernels/api/kernel.h"

namespace plumb {

#define PLUMB_BASE_ENTRIES                                                                \
  KernelFunction conv_float, conv_q8, conv_wide, depthwise_flat_float, depthwise_flat_q8, \
      depthwise_flat_wide, depthwise_sliding_float
#define PLUMB_DOT_ENTRIES KernelFunction conv_dot, depthwise_flat_dot, depthwise_sliding_dot
#define PLUMB_X86_BASE_ENTRIES                                                        \
  KernelFunction conv_q8_few_pixels, depthwise_indirect_float, depthwise_indirect_q8, \
      depthwise_paired_q8
#define PLUMB_X86_DOT_ENTRIES \
  KernelFunction conv_dot_to_floats, depthwise_indirect_dot, depthwise_zipped_dot

namespace avx2 {
PLUMB_BASE_ENTRIES;
PLUMB_X86_BASE_ENTRIES;
}  // namespace avx2

namespace avx512 {
PLUMB_BASE_ENTRIES;
PLUMB_X86_BASE_ENTRIES;
}  // namespace avx512

namespace avxvnni {
PLUMB_DOT_ENTRIES;
PLUMB_X86_DOT_ENTRIES;
}  // namespace avxvnni

namespace avx512vnni {
PLUMB_DOT_ENTRIES;
PLUMB_X86_DOT_ENTRIES;
}  // namespace avx512vnni

namespace neon {
PLUMB_BASE_ENTRIES;
KernelFunction conv_dot, depthwise_listed_bytes, depthwise_listed_q8;
}  // namespace neon

namespace neon_dot {
PLUMB_DOT_ENTRIES;
KernelFunction depthwise_listed_bytes;
}  // namespace neon_dot

namespace neon_i8mm {
KernelFunction conv_dot;
}

#undef PLUMB_BASE_ENTRIES
#undef PLUMB_DOT_ENTRIES
#undef PLUMB_X86_BASE_ENTRIES
#undef PLUMB_X86_DOT_ENTRIES

}  // namespace plumb
