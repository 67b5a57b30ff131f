#include "kernels/table/vector_conv_neon.h"

#include "kernels/table/vector_conv.h"
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/entry.h"
#include "kernels/vector/depthwise/flat/packer.h"
#include "kernels/vector/depthwise/listed/packer.h"
#include "kernels/vector/depthwise/sliding/packer.h"
#include "kernels/vector/gemm/packer.h"

namespace plumb::neon {

std::span<const ConvKernel> conv_kernels() {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_VECTOR_CONV(listed, bytes, neon_dot, depthwise_listed_bytes,
                        "depthwise/listed/entry_bytes.cc"),
      PLUMB_VECTOR_CONV(sliding, quads, neon_dot, depthwise_sliding_dot,
                        "depthwise/sliding/entry_dot.cc"),
      PLUMB_VECTOR_CONV(flat, quads, neon_dot, depthwise_flat_dot, "depthwise/flat/entry_dot.cc"),
      PLUMB_VECTOR_CONV(listed, bytes, neon, depthwise_listed_bytes,
                        "depthwise/listed/entry_bytes.cc"),
      PLUMB_VECTOR_CONV(listed, shorts, neon, depthwise_listed_q8,
                        "depthwise/listed/entry_shorts.cc"),
      PLUMB_VECTOR_CONV(sliding, floats, neon, depthwise_sliding_float,
                        "depthwise/sliding/entry.cc"),
      PLUMB_VECTOR_CONV(flat, shorts, neon, depthwise_flat_q8, "depthwise/flat/entry_shorts.cc"),
      PLUMB_VECTOR_CONV(flat, floats, neon, depthwise_flat_float, "depthwise/flat/entry.cc"),
      PLUMB_VECTOR_CONV(flat, doubles, neon, depthwise_flat_wide, "depthwise/flat/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, quads, neon_i8mm, conv_dot, "gemm/entry_dot.cc"),
      PLUMB_VECTOR_CONV(gemm, quads, neon_dot, conv_dot, "gemm/entry_dot.cc"),
      PLUMB_VECTOR_CONV(gemm, quads, neon, conv_dot, "gemm/entry_dot.cc"),
      PLUMB_VECTOR_CONV(gemm, pairs, neon, conv_q8, "gemm/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, floats, neon, conv_float, "gemm/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, doubles, neon, conv_wide, "gemm/entry.cc"),
  };
  return kKernels;
}

}  // namespace plumb::neon
