#include "kernels/table/vector_conv_x86.h"

#include "core/target.h"
#include "kernels/table/vector_conv.h"
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/packer.h"
#include "kernels/vector/depthwise/indirect/packer.h"
#include "kernels/vector/depthwise/paired/packer.h"
#include "kernels/vector/depthwise/sliding/packer.h"
#include "kernels/vector/depthwise/zipped/packer.h"
#include "kernels/vector/gemm/packer.h"

namespace plumb::x86 {

#define PLUMB_ROW(method, multiplication, isa, function)                                        \
  vector_conv_row<method::kMethod, VectorFormat{isa::kTraits, Multiplication::multiplication}>( \
      PLUMB_X86_KERNEL(isa, function), Target::isa)

std::span<const ConvKernel> conv_kernels() {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_ROW(zipped, quads, avx512vnni, depthwise_zipped_dot),
      PLUMB_ROW(sliding, quads, avx512vnni, depthwise_sliding_dot),
      PLUMB_ROW(paired, pairs, avx512, depthwise_paired_q8),
      PLUMB_ROW(sliding, floats, avx512, depthwise_sliding_float),
      // With too few channels for those, narrower vectors still beat the flat method.
      PLUMB_ROW(zipped, quads, avxvnni, depthwise_zipped_dot),
      PLUMB_ROW(sliding, quads, avxvnni, depthwise_sliding_dot),
      PLUMB_ROW(paired, pairs, avx2, depthwise_paired_q8),
      PLUMB_ROW(indirect, quads, avx512vnni, depthwise_indirect_dot),
      PLUMB_ROW(flat, quads, avx512vnni, depthwise_flat_dot),
      PLUMB_ROW(indirect, pairs, avx512, depthwise_indirect_q8),
      PLUMB_ROW(flat, pairs, avx512, depthwise_flat_q8),
      PLUMB_ROW(indirect, floats, avx512, depthwise_indirect_float),
      PLUMB_ROW(flat, floats, avx512, depthwise_flat_float),
      PLUMB_ROW(flat, doubles, avx512, depthwise_flat_wide),
      PLUMB_ROW(gemm, quads, avx512vnni, conv_dot),
      PLUMB_ROW(gemm, byte_pairs, avx512, conv_q8_few_pixels),
      PLUMB_ROW(gemm, pairs, avx512, conv_q8),
      PLUMB_ROW(gemm, floats, avx512, conv_float),
      PLUMB_ROW(gemm, doubles, avx512, conv_wide),

      PLUMB_ROW(sliding, floats, avx2, depthwise_sliding_float),
      PLUMB_ROW(indirect, quads, avxvnni, depthwise_indirect_dot),
      PLUMB_ROW(flat, quads, avxvnni, depthwise_flat_dot),
      PLUMB_ROW(indirect, pairs, avx2, depthwise_indirect_q8),
      PLUMB_ROW(flat, pairs, avx2, depthwise_flat_q8),
      PLUMB_ROW(indirect, floats, avx2, depthwise_indirect_float),
      PLUMB_ROW(flat, floats, avx2, depthwise_flat_float),
      PLUMB_ROW(flat, doubles, avx2, depthwise_flat_wide),
      PLUMB_ROW(gemm, quads, avxvnni, conv_dot),
      PLUMB_ROW(gemm, byte_pairs, avx2, conv_q8_few_pixels),
      PLUMB_ROW(gemm, pairs, avx2, conv_q8),
      PLUMB_ROW(gemm, floats, avx2, conv_float),
      PLUMB_ROW(gemm, doubles, avx2, conv_wide),
  };
  return kKernels;
}

const ConvKernel* dynamic_range_kernel(Target target) {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_ROW(gemm, quads, avx512vnni, conv_dot_to_floats),
      PLUMB_ROW(gemm, quads, avxvnni, conv_dot_to_floats),
  };
  for (const ConvKernel& kernel : kKernels) {
    if (includes(target, kernel.target)) return &kernel;
  }
  return nullptr;
}

#undef PLUMB_ROW

}  // namespace plumb::x86
