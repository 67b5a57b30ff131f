// The rows of the convolutions for x86. Among rows of one cost, the first that accepts a layer runs
// it.
#include "kernels/table/vector_conv.h"
#include "kernels/vector/depthwise/flat/packer.h"
#include "kernels/vector/depthwise/indirect/packer.h"
#include "kernels/vector/depthwise/piecewise/packer.h"
#include "kernels/vector/depthwise/sliding/packer.h"
#include "kernels/vector/depthwise/zipped/packer.h"
#include "kernels/vector/direct/packer.h"
#include "kernels/vector/gemm/packer.h"
#include "kernels/vector/planar/packer.h"
#include "kernels/vector/winograd/packer.h"

namespace plumb::table {

std::span<const ConvKernel> x86_convolutions() {
  static constexpr ConvKernel kRows[] = {
      PLUMB_LONE_ROW(kDepthwise, pairs, avx2, depthwise_lone_q8, "entry_pairs.cc"),
      PLUMB_LONE_ROW(kDepthwise, floats, avx2, depthwise_lone_float, "entry_floats.cc"),
      PLUMB_LONE_ROW(kRegular, quads, avx512vnni, conv_lone_dot, "entry_dot.cc"),
      PLUMB_LONE_ROW(kRegular, quads, avxvnni, conv_lone_dot, "entry_dot.cc"),
      PLUMB_LONE_ROW(kRegular, byte_pairs, avx512, conv_lone_q8, "entry_byte_pairs.cc"),
      PLUMB_LONE_ROW(kRegular, byte_pairs, avx2, conv_lone_q8, "entry_byte_pairs.cc"),

      specialized(
          PLUMB_DEPTHWISE_ROW(zipped, quads, avx512vnni, depthwise_zipped_dot, "entry_dot.cc")),
      specialized(PLUMB_DEPTHWISE_ROW(zipped, quads, avx512, depthwise_zipped_q8, "entry.cc")),
      specialized(
          PLUMB_DEPTHWISE_ROW(piecewise, floats, avx512, depthwise_piecewise_float, "loops.cc")),
      specialized(
          PLUMB_DEPTHWISE_ROW(sliding, floats, avx512, depthwise_sliding_float, "entry.cc")),
      specialized(PLUMB_VECTOR_CONV_ROW(direct::kMethod, floats, avx512, conv_direct_float,
                                        "direct/loops.cc")),
      // These methods on 256 bits also serve the 512-bit targets, for layers with too few channels
      // for their own. They still beat the general methods there.
      specialized(
          PLUMB_DEPTHWISE_ROW(piecewise, floats, avx2, depthwise_piecewise_float, "loops.cc")),
      specialized(PLUMB_DEPTHWISE_ROW(sliding, floats, avx2, depthwise_sliding_float, "entry.cc")),
      specialized(PLUMB_VECTOR_CONV_ROW(direct::kMethod, floats, avx2, conv_direct_float,
                                        "direct/loops.cc")),
      specialized(
          PLUMB_DEPTHWISE_ROW(zipped, quads, avxvnni, depthwise_zipped_dot, "entry_dot.cc")),
      specialized(PLUMB_DEPTHWISE_ROW(zipped, quads, avx2, depthwise_zipped_q8, "entry.cc")),
      PLUMB_DEPTHWISE_ROW(indirect, quads, avx512vnni, depthwise_indirect_dot, "entry_dot.cc"),
      PLUMB_DEPTHWISE_ROW(flat, quads, avx512vnni, depthwise_flat_dot, "entry_dot.cc"),
      PLUMB_DEPTHWISE_ROW(indirect, pairs, avx512, depthwise_indirect_q8, "entry.cc"),
      PLUMB_DEPTHWISE_ROW(flat, pairs, avx512, depthwise_flat_q8, "entry_pairs.cc"),
      PLUMB_DEPTHWISE_ROW(indirect, floats, avx512, depthwise_indirect_float, "entry.cc"),
      PLUMB_DEPTHWISE_ROW(flat, floats, avx512, depthwise_flat_float, "entry.cc"),
      PLUMB_DEPTHWISE_ROW(flat, wide_pairs, avx512, depthwise_flat_q16, "entry_int16.cc"),
      PLUMB_DEPTHWISE_ROW(flat, doubles, avx512, depthwise_flat_wide, "entry.cc"),
      PLUMB_VECTOR_CONV_ROW(planar::kMethod, quads, avx512vnni, conv_planar_dot, "planar/loops.cc"),
      PLUMB_GEMM_ROW(quads, avx512vnni, conv_dot, "entry_dot.cc"),
      PLUMB_WINOGRAD_ROW(pairs, avx512, conv_winograd_q8),
      PLUMB_GEMM_ROW(byte_pairs, avx512, conv_q8_few_pixels, "entry_byte_pairs.cc"),
      PLUMB_GEMM_ROW(pairs, avx512, conv_q8, "entry.cc"),
      PLUMB_WINOGRAD_ROW(floats, avx512, conv_winograd_float),
      PLUMB_GEMM_ROW(floats, avx512, conv_float, "entry.cc"),
      PLUMB_GEMM_ROW(wide_pairs, avx512, conv_q16, "entry_int16.cc"),
      PLUMB_GEMM_ROW(doubles, avx512, conv_wide, "entry.cc"),

      PLUMB_DEPTHWISE_ROW(indirect, quads, avxvnni, depthwise_indirect_dot, "entry_dot.cc"),
      PLUMB_DEPTHWISE_ROW(flat, quads, avxvnni, depthwise_flat_dot, "entry_dot.cc"),
      PLUMB_DEPTHWISE_ROW(indirect, pairs, avx2, depthwise_indirect_q8, "entry.cc"),
      PLUMB_DEPTHWISE_ROW(flat, pairs, avx2, depthwise_flat_q8, "entry_pairs.cc"),
      PLUMB_DEPTHWISE_ROW(indirect, floats, avx2, depthwise_indirect_float, "entry.cc"),
      PLUMB_DEPTHWISE_ROW(flat, floats, avx2, depthwise_flat_float, "entry.cc"),
      PLUMB_DEPTHWISE_ROW(flat, wide_pairs, avx2, depthwise_flat_q16, "entry_int16.cc"),
      PLUMB_DEPTHWISE_ROW(flat, doubles, avx2, depthwise_flat_wide, "entry.cc"),
      PLUMB_GEMM_ROW(quads, avxvnni, conv_dot, "entry_dot.cc"),
      PLUMB_WINOGRAD_ROW(pairs, avx2, conv_winograd_q8),
      PLUMB_GEMM_ROW(byte_pairs, avx2, conv_q8_few_pixels, "entry_byte_pairs.cc"),
      PLUMB_GEMM_ROW(pairs, avx2, conv_q8, "entry.cc"),
      PLUMB_WINOGRAD_ROW(floats, avx2, conv_winograd_float),
      PLUMB_GEMM_ROW(floats, avx2, conv_float, "entry.cc"),
      PLUMB_GEMM_ROW(wide_pairs, avx2, conv_q16, "entry_int16.cc"),
      PLUMB_GEMM_ROW(doubles, avx2, conv_wide, "entry.cc"),
  };
  return kRows;
}

std::span<const ConvKernel> x86_float_sums() {
  static constexpr ConvKernel kRows[] = {
      PLUMB_GEMM_ROW(quads, avx512vnni, conv_float_sums, "entry_float_sums.cc"),
      PLUMB_GEMM_ROW(byte_pairs, avx512, conv_float_sums, "entry_float_sums.cc"),
      PLUMB_GEMM_ROW(quads, avxvnni, conv_float_sums, "entry_float_sums.cc"),
      PLUMB_GEMM_ROW(byte_pairs, avx2, conv_float_sums, "entry_float_sums.cc"),
  };
  return kRows;
}

}  // namespace plumb::table
