// Plans and packs 8-bit 3x3 depthwise layers for CPUs with a byte dot product. The loops are in
// x86/simd/dot/zipped_depthwise.cc.
//
// Packed data is a block for each vector of bytes, which becomes four vectors of sums. Channels too
// few to fill one take a half or a quarter, and other rows take the remaining segments. With
// AVX-512 and stride 1, dense pixels of 4 or 8 channels lie side by side in a vector instead.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb {

inline constexpr std::int32_t kZippedVectors = 4;
inline constexpr std::int32_t kLeastSegmentBytes = 16;

// Weights with a zero point are packed with an offset. A block's header holds, here, three int8
// weights and a zero that take it back from a column.
inline constexpr std::int32_t kZippedCorrectionOffset = sizeof(Rescaling);

// How channels are cut into blocks. The last may start early, and repeat some.
struct ZippedBlocks {
  constexpr ZippedBlocks(std::int32_t vector_bytes, std::int32_t all_channels)
      : channels(all_channels),
        widest(std::min<std::int32_t>(vector_bytes, std::bit_floor<std::uint32_t>(channels))) {}

  [[nodiscard, gnu::always_inline]] constexpr std::int32_t count() const {
    return divide_up(channels, widest);
  }
  [[nodiscard, gnu::always_inline]] constexpr Range operator[](std::int32_t block) const {
    const std::int32_t end = std::min(channels, (block + 1) * widest);
    const auto width =
        static_cast<std::int32_t>(std::bit_ceil<std::uint32_t>(end - block * widest));
    return {end - std::max(width, std::min(widest, kLeastSegmentBytes)), end};
  }

  std::int32_t channels;
  std::int32_t widest;
};

bool zipped_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds zipped_needs(VectorFormat format, const ConvProblem& problem);
void pack_zipped(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                 std::byte* data);

}  // namespace plumb
