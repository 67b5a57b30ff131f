#include "kernels/table/vector_conv_x86.h"

#include "kernels/table/vector_conv.h"
#include "kernels/vector/common/conv_entries.h"

namespace plumb::x86 {
namespace {

constexpr VectorFormat ymm(Scheme scheme) { return {32, 16, scheme, Target::avx2}; }
constexpr VectorFormat zmm(Scheme scheme) { return {64, 32, scheme, Target::avx512}; }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `nest` is a template.
#define PLUMB_ROW(nest, width, scheme, isa, function) \
  (nest<width(Scheme::scheme)>)(PLUMB_X86_KERNEL(isa, function), Target::isa)
// NOLINTEND(bugprone-macro-parentheses)

std::span<const ConvKernel> conv_kernels() {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_ROW(kZipped, zmm, quads, avx512vnni, depthwise_zipped_dot),
      PLUMB_ROW(kSliding, zmm, quads, avx512vnni, depthwise_sliding_dot),
      PLUMB_ROW(kPaired, zmm, pairs, avx512, depthwise_paired_q8),
      PLUMB_ROW(kSliding, zmm, floats, avx512, depthwise_sliding_float),
      // Channels too few for a wide vector are better off in these than in flat arrays.
      PLUMB_ROW(kZipped, ymm, quads, avxvnni, depthwise_zipped_dot),
      PLUMB_ROW(kSliding, ymm, quads, avxvnni, depthwise_sliding_dot),
      PLUMB_ROW(kPaired, ymm, pairs, avx2, depthwise_paired_q8),
      PLUMB_ROW(kIndirect, zmm, quads, avx512vnni, depthwise_indirect_dot),
      PLUMB_ROW(kFlat, zmm, quads, avx512vnni, depthwise_flat_dot),
      PLUMB_ROW(kIndirect, zmm, pairs, avx512, depthwise_indirect_q8),
      PLUMB_ROW(kFlat, zmm, pairs, avx512, depthwise_flat_q8),
      PLUMB_ROW(kIndirect, zmm, floats, avx512, depthwise_indirect_float),
      PLUMB_ROW(kFlat, zmm, floats, avx512, depthwise_flat_float),
      PLUMB_ROW(kFlat, zmm, doubles, avx512, depthwise_flat_wide),
      PLUMB_ROW(kGemm, zmm, quads, avx512vnni, conv_dot),
      PLUMB_ROW(kGemm, zmm, byte_pairs, avx512, conv_q8_few_pixels),
      PLUMB_ROW(kGemm, zmm, pairs, avx512, conv_q8),
      PLUMB_ROW(kGemm, zmm, floats, avx512, conv_float),
      PLUMB_ROW(kGemm, zmm, doubles, avx512, conv_wide),

      PLUMB_ROW(kSliding, ymm, floats, avx2, depthwise_sliding_float),
      PLUMB_ROW(kIndirect, ymm, quads, avxvnni, depthwise_indirect_dot),
      PLUMB_ROW(kFlat, ymm, quads, avxvnni, depthwise_flat_dot),
      PLUMB_ROW(kIndirect, ymm, pairs, avx2, depthwise_indirect_q8),
      PLUMB_ROW(kFlat, ymm, pairs, avx2, depthwise_flat_q8),
      PLUMB_ROW(kIndirect, ymm, floats, avx2, depthwise_indirect_float),
      PLUMB_ROW(kFlat, ymm, floats, avx2, depthwise_flat_float),
      PLUMB_ROW(kFlat, ymm, doubles, avx2, depthwise_flat_wide),
      PLUMB_ROW(kGemm, ymm, quads, avxvnni, conv_dot),
      PLUMB_ROW(kGemm, ymm, byte_pairs, avx2, conv_q8_few_pixels),
      PLUMB_ROW(kGemm, ymm, pairs, avx2, conv_q8),
      PLUMB_ROW(kGemm, ymm, floats, avx2, conv_float),
      PLUMB_ROW(kGemm, ymm, doubles, avx2, conv_wide),
  };
  return kKernels;
}

const ConvKernel* dynamic_range_kernel(Target target) {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_ROW(kGemm, zmm, quads, avx512vnni, conv_dot_to_floats),
      PLUMB_ROW(kGemm, ymm, quads, avxvnni, conv_dot_to_floats),
  };
  for (const ConvKernel& kernel : kKernels) {
    if (includes(target, kernel.target)) return &kernel;
  }
  return nullptr;
}

#undef PLUMB_ROW

}  // namespace plumb::x86
