// Plans and packs NHWC depthwise layers that would waste most of a flat band: small images under
// wide windows, and multipliers with a stride. The loops are in x86/simd/indirect_depthwise.h.
//
// A table holds the address of the input under each tap of each output pixel. Every vector of
// outputs loads from there, and a shuffle gives each lane its channel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

inline constexpr std::int32_t kIndirectTilePixels = 8;

// Packed data is this, and a block for each vector of outputs. A block's header has its first
// input channel, and its last step each lane's channel from there.
struct IndirectPlan {
  static constexpr std::int32_t kBlocksOffset = kCacheLine;
  static constexpr std::int32_t kSourceOffset = sizeof(Rescaling);

  Size2D band;  // The most outputs that one table serves.
  std::int32_t steps;
  std::int32_t block_bytes;
  // Scratch holds a pixel of padding, a list of places, a list for each tap, and copied rows.
  std::int32_t padding_bytes;
  std::int32_t list_bytes;
  // Not 0 if a pixel is narrower than a load. The last rows are then read from a copy, with bytes
  // to spare.
  std::int32_t copied_row_bytes;
};

bool indirect_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds indirect_needs(VectorFormat format, const ConvProblem& problem);
void pack_indirect(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                   std::byte* data);

}  // namespace plumb
