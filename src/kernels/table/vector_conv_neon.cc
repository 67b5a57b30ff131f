#include "kernels/table/vector_conv_neon.h"

#include "kernels/table/vector_conv.h"
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/entry.h"
#include "kernels/vector/depthwise/flat/packer.h"
#include "kernels/vector/depthwise/listed/packer.h"
#include "kernels/vector/depthwise/sliding/packer.h"
#include "kernels/vector/gemm/packer.h"

namespace plumb::neon {

#define PLUMB_ROW(method, multiplication, isa, function)                                        \
  vector_conv_row<method::kMethod, VectorFormat{isa::kTraits, Multiplication::multiplication}>( \
      PLUMB_NEON_KERNEL(isa, function), Target::isa)

std::span<const ConvKernel> conv_kernels() {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_ROW(listed, bytes, neon_dot, depthwise_listed_bytes),
      PLUMB_ROW(sliding, quads, neon_dot, depthwise_sliding_dot),
      PLUMB_ROW(flat, quads, neon_dot, depthwise_flat_dot),
      PLUMB_ROW(listed, bytes, neon, depthwise_listed_bytes),
      PLUMB_ROW(listed, shorts, neon, depthwise_listed_q8),
      PLUMB_ROW(sliding, floats, neon, depthwise_sliding_float),
      PLUMB_ROW(flat, shorts, neon, depthwise_flat_q8),
      PLUMB_ROW(flat, floats, neon, depthwise_flat_float),
      PLUMB_ROW(flat, doubles, neon, depthwise_flat_wide),
      PLUMB_ROW(gemm, quads, neon_i8mm, conv_dot),
      PLUMB_ROW(gemm, quads, neon_dot, conv_dot),
      PLUMB_ROW(gemm, quads, neon, conv_dot),
      PLUMB_ROW(gemm, pairs, neon, conv_q8),
      PLUMB_ROW(gemm, floats, neon, conv_float),
      PLUMB_ROW(gemm, doubles, neon, conv_wide),
  };
  return kKernels;
}

#undef PLUMB_ROW

}  // namespace plumb::neon
