// Gives an NHWC depthwise kernel the NCHW layers whose planes are too small to fill vectors. A slab
// of channels is transposed into scratch, and its results back. The loop is in simd/transposing.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/method.h"

namespace plumb {

// Packed data is this, and then the inner kernel's packed bytes for each slab.
struct TransposePlan {
  std::int32_t slabs;          // The blocks of the domain.
  std::int32_t slab_channels;  // Of the input. The last slab also takes those that are left.
  std::int32_t slab_bytes;
  std::int32_t inputs_bytes;  // In scratch, and then the results, and the inner kernel's scratch.
  std::int32_t results_bytes;
  Tile tiles[2];  // The inner kernel's whole domain, for the last slab and for the others.
};
static_assert(sizeof(TransposePlan) <= std::size_t{2} * kCacheLine);
inline constexpr std::int32_t kTransposedSlabsOffset = 2 * kCacheLine;

// Flat planes lose less to a small window's halo, or where channels would not fill a vector.
[[gnu::always_inline]] constexpr bool is_transposed(const ConvParams& p) {
  constexpr std::int64_t kMostInputPixels = 10000;
  if (p.layout != Layout::nchw || p.output_channels() < 8) return false;
  const bool is_narrow = p.output_channels() < 16 || p.groups < 4;
  const bool suits_planes =
      is_narrow ? p.x.extent() <= p.x.output : p.x.extent() <= 5 && p.x.stride <= 2;
  return std::int64_t{p.y.output} * p.x.output <= (suits_planes ? 600 : 1600) &&
         std::int64_t{p.y.input} * p.x.input <= kMostInputPixels;
}

// These are `nest`'s own for any other layer.
bool accepts_transposing(const VectorNest& nest, VectorFormat format, const ConvProblem& problem);
KernelNeeds needs_transposing(const VectorNest& nest, VectorFormat format,
                              const ConvProblem& problem);
void pack_transposing(const VectorNest& nest, VectorFormat format, const ConvProblem& problem,
                      const ConvWeights& weights, std::byte* data);

}  // namespace plumb
