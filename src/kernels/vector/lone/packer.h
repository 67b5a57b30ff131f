// The lone methods, for NHWC layers that have one output pixel and no padding. common/method.h has
// the terms that all methods share.
//
// A streaming model is made of such layers, each with a few thousand products. The other methods
// would spend most of a call on cache tiles, padding and lists of pixels. These go straight from
// the rows under the window, which may wrap around a ring, to the products.
//
// The regular one converts the window to operands in scratch, one filter row after another. Each
// block then multiplies them all, as a microtile of the gemm method does.
//
// The depthwise one lists the address under each tap in scratch. Each block then loads its own
// channels from those addresses. The blocks are cut as common/channel_blocks.h says.
//
// For both, the packed weights are one packed block after another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/common/channel_blocks.h"
#include "kernels/vector/common/method.h"

namespace plumb::lone {

bool accepts_regular(VectorFormat format, const ConvProblem& p);
KernelNeeds regular_needs(VectorFormat format, const ConvProblem& p);
void pack_regular(VectorFormat format, const ConvProblem& p, const ConvWeights& weights,
                  std::byte* packed);

inline constexpr Method kRegular = {accepts_regular, regular_needs, pack_regular};

bool accepts_depthwise(VectorFormat format, const ConvProblem& p);
KernelNeeds depthwise_needs(VectorFormat format, const ConvProblem& p);
void pack_depthwise(VectorFormat format, const ConvProblem& p, const ConvWeights& weights,
                    std::byte* packed);

inline constexpr Method kDepthwise = {accepts_depthwise, depthwise_needs, pack_depthwise};

// Enough sums to keep the multipliers busy, but no more than 32 channels, which small layers fill.
constexpr std::int32_t regular_block_vectors(VectorFormat format) {
  return format.lanes() > 8 ? 2 : 4;
}

// Two vectors of sums take one vector of int16 from each tap.
inline constexpr std::int32_t kDepthwiseBlockVectors = 2;

PLUMB_ALWAYS_INLINE constexpr ChannelBlocks depthwise_blocks(std::int32_t lanes,
                                                             const ConvParams& p) {
  return {.channels = p.groups, .width = kDepthwiseBlockVectors * lanes, .unit_blocks = 4};
}

}  // namespace plumb::lone
