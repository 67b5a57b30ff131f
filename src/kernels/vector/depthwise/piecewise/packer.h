// The piecewise method, for float32 NHWC depthwise layers with any filter, whose stride along a row
// is 1 or 2. common/method.h has the terms that all methods share.
//
// It reads the input where it lies. A block is one vector of channels, and a microtile is some
// adjacent outputs of one row. Each row of the filter is cut into *pieces* of up to three taps. For
// a piece, the microtile holds the weights in registers, loads each input once, and adds it to all
// the sums that need it:
//
//   input column     0   1   2   3   4   5   6   7   8
//   output 0         w0  w1  w2| w3  w4
//   output 1             w0  w1  w2| w3  w4                  a filter row of 5 taps, in two pieces
//   output 2                 w0  w1  w2| w3  w4
//
// So one set of loops serves every filter. Padding is skipped, and not multiplied.
//
// All the blocks of a microtile's pixels are computed before the next pixels are. A dilated layer
// is run one phase of its columns at a time (kernels/api/phases.h), and must have a stride of 1
// there.
//
// The inputs under one row of the filter are a *line*. A sequence whose steps are the rows of its
// tensor is taken as one row. Its inputs are then one line, or two if they wrap around a ring.
//
// The packed weights are a block for each vector of channels, cut as common/channel_blocks.h says.
// Its steps are the taps, row by row. Scratch holds the Lines.
#pragma once

#include <cstddef>

#include "kernels/vector/common/channel_blocks.h"
#include "kernels/vector/common/method.h"

namespace plumb::piecewise {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);

inline constexpr Method kMethod = {
    .accepts = accepts, .needs = needs, .pack = pack, .epilogues = EpilogueSupport::apart};

struct Line {
  const std::byte* inputs;
  std::int32_t start;  // How many bytes of the whole row come before those.
  std::int32_t bytes;
  std::int32_t first_step;
};
inline constexpr std::int32_t kLineBytes = 24;  // With 64-bit addresses.

// The layer as the loops see it.
PLUMB_ALWAYS_INLINE constexpr ConvParams along_rows(ConvParams p) {
  if (!is_column(p)) return p;
  const WindowAxis single = p.x;
  p.x = p.y;
  p.y = single;
  p.input.column = p.input.row;
  p.output.column = p.output.row;
  return p;
}

// Whether one block's inputs along a row fall into few sets of the first-level cache, as with 512
// channels. Following a row would then be several times slower, so a microtile is very few pixels
// of two blocks. That pays sooner where a vector is only a part of a line, and windows hardly
// overlap: as soon as a band's lines would be gone before the next block reads their other part.
PLUMB_ALWAYS_INLINE constexpr bool crowds_cache(std::int32_t vector_bytes, const ConvParams& p) {
  const std::int32_t pair_channels = 2 * vector_bytes / std::int32_t{sizeof(float)};
  if (p.x.filter > 3 || p.groups % pair_channels != 0) return false;
  const std::int64_t stride = std::int64_t{p.x.stride} * p.input.column;
  if (stride % 2048 == 0) return true;
  // Pixels that are 256 bytes apart use a quarter of the sets, which hold the lines of about so
  // many columns of a band.
  constexpr std::int32_t kFittingColumns = 32;
  const std::int32_t fitting = p.input.column % 512 == 0 ? kFittingColumns / 2 : kFittingColumns;
  return vector_bytes < kCacheLine && p.x.stride == 2 && stride % 512 == 0 && p.x.input > fitting;
}

PLUMB_ALWAYS_INLINE constexpr ChannelBlocks blocks_of(std::int32_t lanes, const ConvParams& p) {
  return {.channels = p.groups, .width = lanes, .unit_blocks = 4};
}

}  // namespace plumb::piecewise
