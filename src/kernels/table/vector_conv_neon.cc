#include "kernels/table/vector_conv_neon.h"

#include "kernels/table/vector_conv.h"
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/listed/packer.h"

namespace plumb::neon {
namespace {

constexpr VectorNest kListedNest = {listed_accepts, listed_needs, pack_listed};
template <VectorFormat kFormat>
constexpr auto kListed = vector_kernel<kFormat, kAdapted<kListedNest>>;

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `nest` is a template.
#define PLUMB_ROW(nest, scheme, isa, function)                                                \
  (nest<VectorFormat{16, 32, Scheme::scheme, Target::isa}>)(PLUMB_NEON_KERNEL(isa, function), \
                                                            Target::isa)
// NOLINTEND(bugprone-macro-parentheses)

std::span<const ConvKernel> conv_kernels() {
  static constexpr ConvKernel kKernels[] = {
      PLUMB_ROW(kListed, bytes, neon_dot, depthwise_listed_bytes),
      PLUMB_ROW(kSliding, quads, neon_dot, depthwise_sliding_dot),
      PLUMB_ROW(kFlat, quads, neon_dot, depthwise_flat_dot),
      PLUMB_ROW(kListed, bytes, neon, depthwise_listed_bytes),
      PLUMB_ROW(kListed, shorts, neon, depthwise_listed_q8),
      PLUMB_ROW(kSliding, floats, neon, depthwise_sliding_float),
      PLUMB_ROW(kFlat, shorts, neon, depthwise_flat_q8),
      PLUMB_ROW(kFlat, floats, neon, depthwise_flat_float),
      PLUMB_ROW(kFlat, doubles, neon, depthwise_flat_wide),
      PLUMB_ROW(kGemm, quads, neon_i8mm, conv_dot),
      PLUMB_ROW(kGemm, quads, neon_dot, conv_dot),
      PLUMB_ROW(kGemm, quads, neon, conv_dot),
      PLUMB_ROW(kGemm, pairs, neon, conv_q8),
      PLUMB_ROW(kGemm, floats, neon, conv_float),
      PLUMB_ROW(kGemm, doubles, neon, conv_wide),
  };
  return kKernels;
}

#undef PLUMB_ROW

}  // namespace plumb::neon
