// The listed method: 8-bit NHWC depthwise layers on NEON, for any stride and dilation, with 5 to 81
// taps. common/method.h has the terms that all methods share.
//
// A block is 16 channels, which is one vector of bytes and four of sums. Each output pixel loads a
// vector under every tap, straight from the input. With nine taps, all their addresses and weights
// stay in registers, so a tap costs just its load and its products.
//
// The addresses come from an indirection buffer. The usual kind has entries for every output pixel,
// and filling it would take a good share of the time. Here an output row is cut into *segments*,
// within which each tap is either always padding or never. For 3 taps with padding on both sides:
//
//   outputs     | 0 | 1  2  3  4  5  6 | 7 |
//   padding       ^ the left tap         ^ the right tap
//
// Only the first window of a segment is listed. The others are at the same addresses plus an
// offset, which grows by the stride. A *batch* of segments is listed at a time, and serves every
// block.
//
// The packed weights are a block for each 16 channels, cut as common/channel_blocks.h says. It has
// a step for each tap, row by row, and zero weights fill up the last *round*:
//
//   +--------+--------+-------+----------------------+-----------------------+- -
//   | header | fields | tap 0 | round of taps 1 to 8 | round of taps 9 to 16 |
//   +--------+--------+-------+----------------------+-----------------------+- -
//
// Scratch, from its first cache line. The offset moves along the padding too, so that is a short
// row:
//
//   +---------------------------------+-----------+- -+----------------+
//   | segment 0                       | segment 1 |   | row of padding |
//   | Segment | address of each tap   |           |   |                |
//   +---------------------------------+-----------+- -+----------------+
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/common/channel_blocks.h"
#include "kernels/vector/common/method.h"

namespace plumb::listed {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);

inline constexpr Method kMethod = {accepts, needs, pack, {.transposing = true, .repeating = true}};

inline constexpr std::int32_t kBlockVectors = 4;
inline constexpr std::int32_t kBlockChannels = 16;

// A unit is a cache line of each pixel.
PLUMB_ALWAYS_INLINE constexpr ChannelBlocks blocks_of(const ConvParams& p) {
  return {
      .channels = p.groups, .width = kBlockChannels, .unit_blocks = kCacheLine / kBlockChannels};
}

// The taps after the first go in rounds of this many, because every odd square is one more than a
// multiple of 8.
inline constexpr std::int32_t kRoundTaps = 8;

// With fewer taps, most products of the round would be with zeros. With more, the flat method wins.
inline constexpr IntegerRange kTaps = {5, 81};

// A block reads a quarter of a cache line of each input. Segments and batches are kept this short
// so that the next blocks still find the rest of those lines in the cache. A batch takes no further
// segment once it has kFullBatchPixels.
inline constexpr std::int32_t kMaxSegmentPixels = 64;
inline constexpr std::int32_t kFullBatchPixels = 48;
// This bounds the scratch where segments are short.
inline constexpr std::int32_t kMaxBatchSegments = 24;

// A segment that reads padding is at most this long, which keeps the row of padding short.
inline constexpr std::int32_t kMaxPaddedPixels = 16;

// The addresses of its first window's taps follow it.
struct Segment {
  static constexpr std::int32_t kBytes = 2 * kAddressBytes;

  std::byte* output;
  std::int64_t pixels;
};

// The taps, with those that fill up the last round.
constexpr std::int32_t padded_taps(const ConvParams& p) {
  return 1 + round_up(p.taps() - 1, kRoundTaps);
}

constexpr std::int32_t segment_bytes(const ConvParams& p) {
  return Segment::kBytes + padded_taps(p) * kAddressBytes;
}

}  // namespace plumb::listed
