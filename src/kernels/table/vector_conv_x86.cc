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
namespace {

constexpr ConvKernel specialized(ConvKernel row) {
  row.kernel.cost = Cost::specialized;
  return row;
}

}  // namespace

std::span<const ConvKernel> conv_kernels() {
  static constexpr ConvKernel kKernels[] = {
      specialized(PLUMB_VECTOR_CONV(zipped, quads, avx512vnni, depthwise_zipped_dot,
                                    "depthwise/zipped/loops.cc")),
      specialized(PLUMB_VECTOR_CONV(sliding, quads, avx512vnni, depthwise_sliding_dot,
                                    "depthwise/sliding/entry_dot.cc")),
      specialized(PLUMB_VECTOR_CONV(paired, pairs, avx512, depthwise_paired_q8,
                                    "depthwise/paired/loops.cc")),
      specialized(PLUMB_VECTOR_CONV(sliding, floats, avx512, depthwise_sliding_float,
                                    "depthwise/sliding/entry.cc")),
      // With too few channels for those, narrower vectors still beat the flat method.
      specialized(PLUMB_VECTOR_CONV(zipped, quads, avxvnni, depthwise_zipped_dot,
                                    "depthwise/zipped/loops.cc")),
      specialized(PLUMB_VECTOR_CONV(sliding, quads, avxvnni, depthwise_sliding_dot,
                                    "depthwise/sliding/entry_dot.cc")),
      specialized(
          PLUMB_VECTOR_CONV(paired, pairs, avx2, depthwise_paired_q8, "depthwise/paired/loops.cc")),
      PLUMB_VECTOR_CONV(indirect, quads, avx512vnni, depthwise_indirect_dot,
                        "depthwise/indirect/entry_dot.cc"),
      PLUMB_VECTOR_CONV(flat, quads, avx512vnni, depthwise_flat_dot, "depthwise/flat/entry_dot.cc"),
      PLUMB_VECTOR_CONV(indirect, pairs, avx512, depthwise_indirect_q8,
                        "depthwise/indirect/entry.cc"),
      PLUMB_VECTOR_CONV(flat, pairs, avx512, depthwise_flat_q8, "depthwise/flat/entry_pairs.cc"),
      PLUMB_VECTOR_CONV(indirect, floats, avx512, depthwise_indirect_float,
                        "depthwise/indirect/entry.cc"),
      PLUMB_VECTOR_CONV(flat, floats, avx512, depthwise_flat_float, "depthwise/flat/entry.cc"),
      PLUMB_VECTOR_CONV(flat, doubles, avx512, depthwise_flat_wide, "depthwise/flat/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, quads, avx512vnni, conv_dot, "gemm/entry_dot.cc"),
      PLUMB_VECTOR_CONV(gemm, byte_pairs, avx512, conv_q8_few_pixels, "gemm/entry_byte_pairs.cc"),
      PLUMB_VECTOR_CONV(gemm, pairs, avx512, conv_q8, "gemm/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, floats, avx512, conv_float, "gemm/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, doubles, avx512, conv_wide, "gemm/entry.cc"),

      PLUMB_VECTOR_CONV(sliding, floats, avx2, depthwise_sliding_float,
                        "depthwise/sliding/entry.cc"),
      PLUMB_VECTOR_CONV(indirect, quads, avxvnni, depthwise_indirect_dot,
                        "depthwise/indirect/entry_dot.cc"),
      PLUMB_VECTOR_CONV(flat, quads, avxvnni, depthwise_flat_dot, "depthwise/flat/entry_dot.cc"),
      PLUMB_VECTOR_CONV(indirect, pairs, avx2, depthwise_indirect_q8,
                        "depthwise/indirect/entry.cc"),
      PLUMB_VECTOR_CONV(flat, pairs, avx2, depthwise_flat_q8, "depthwise/flat/entry_pairs.cc"),
      PLUMB_VECTOR_CONV(indirect, floats, avx2, depthwise_indirect_float,
                        "depthwise/indirect/entry.cc"),
      PLUMB_VECTOR_CONV(flat, floats, avx2, depthwise_flat_float, "depthwise/flat/entry.cc"),
      PLUMB_VECTOR_CONV(flat, doubles, avx2, depthwise_flat_wide, "depthwise/flat/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, quads, avxvnni, conv_dot, "gemm/entry_dot.cc"),
      PLUMB_VECTOR_CONV(gemm, byte_pairs, avx2, conv_q8_few_pixels, "gemm/entry_byte_pairs.cc"),
      PLUMB_VECTOR_CONV(gemm, pairs, avx2, conv_q8, "gemm/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, floats, avx2, conv_float, "gemm/entry.cc"),
      PLUMB_VECTOR_CONV(gemm, doubles, avx2, conv_wide, "gemm/entry.cc"),
  };
  return kKernels;
}

const ConvKernel* dynamic_range_kernel(Target target) {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_VECTOR_CONV(gemm, quads, avx512vnni, conv_dot_to_floats, "gemm/entry_dot_to_floats.cc"),
      PLUMB_VECTOR_CONV(gemm, quads, avxvnni, conv_dot_to_floats, "gemm/entry_dot_to_floats.cc"),
  };
  for (const ConvKernel& kernel : kKernels) {
    if (features_of(target).has_all(kernel.kernel.features)) return &kernel;
  }
  return nullptr;
}

}  // namespace plumb::x86
