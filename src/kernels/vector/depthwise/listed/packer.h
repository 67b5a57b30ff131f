// Plans and packs 8-bit NHWC depthwise layers for NEON, 16 channels at a time. The loops are in
// neon/listed_depthwise.h.
//
// An output row is cut into segments, within which each tap is either always padding or never. A
// segment is a list of its first window's addresses, which serves every channel, and stands for
// filter size, stride and dilation alike.
//
// Packed data is a block for each 16 channels, with a step for each tap. Where the channels do not
// fill the last, it starts early and repeats some.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

inline constexpr std::int32_t kListedVectors = 4;
inline constexpr std::int32_t kListedChannels = 16;

// Blocks of packed data in one block of the domain. The last also takes an overlapping one.
inline constexpr std::int32_t kListedBlocksInTile = 4;

// With fewer, too many products are with the zeros that fill a group. With more, flat arrays win.
inline constexpr IntegerRange kListedTaps = {5, 81};

// Taps after the first come in groups of this many, as they do in every odd square.
inline constexpr std::int32_t kListedTapGroup = 8;

// A batch of segments goes through all channels in turn. A block reads a quarter of a cache line of
// each input, and the next blocks should still find the rest.
inline constexpr std::int32_t kMostListedPixels = 64;
inline constexpr std::int32_t kMostListedSegments = 24;

// Keeps the row of padding in scratch short.
inline constexpr std::int32_t kMostPaddedPixels = 16;

// The addresses of its taps follow.
struct ListedSegment {
  std::byte* output;
  std::int64_t pixels;
};

constexpr std::int32_t listed_taps(const ConvParams& p) {
  return 1 + round_up(p.taps() - 1, kListedTapGroup);
}

constexpr std::int32_t listed_segment_bytes(const ConvParams& p) { return 16 + listed_taps(p) * 8; }

bool listed_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds listed_needs(VectorFormat format, const ConvProblem& problem);
void pack_listed(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                 std::byte* data);

}  // namespace plumb
