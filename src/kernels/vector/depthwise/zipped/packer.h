// The zipped method: 8-bit 3x3 depthwise layers, with x86's dot product of bytes. It is a variation
// on the sliding method, and common/method.h has the terms that all methods share.
//
// A dot product wants a channel's taps side by side in a lane, but in NHWC they are a row apart,
// and the shuffles that bring them together cost more than the products. This method spends the
// fewest. It loads a whole vector of bytes from each of four input rows, and *zips* them with eight
// unpack instructions into a *column* of four vectors. Each lane then has one channel's four rows:
//
//   row 0   a0 b0 c0 d0 e0 ...
//   row 1   a1 b1 c1 d1 e1 ...          vector 0   a0 a1 a2 a3 | b0 b1 b2 b3 | c0 ...
//   row 2   a2 b2 c2 d2 e2 ...    ->    vector 1   e0 e1 e2 e3 | ...
//   row 3   a3 b3 c3 d3 e3 ...          ...
//
// One step multiplies a filter column. With a stride of 1 the four rows serve two output rows, as
// sliding/columns.h draws, and a column stays in registers for as long as it is under the window.
// Unpacking leaves the channels out of order, but the packs that narrow the outputs undo just that,
// so no shuffle is spent on it.
//
// A block with too few channels for a vector of bytes takes a half or a quarter of one, a
// *segment*, and other output rows fill the other segments. Where loads can be masked and the
// stride is 1, dense pixels of 4 or 8 channels lie side by side in a vector instead.
//
// The packed weights are a block of four vectors for each of Blocks, with the sliding method's
// steps:
//
//   +--------+--------+--------------------------------+------------------------+- -
//   | header | fields | copy 0                         | copy 1, if the stride  | next block
//   |        |        | column 0 | column 1 | column 2 | is 1                   |
//   +--------+--------+--------------------------------+------------------------+- -
//
// The method's word in the header is for the zero-point correction (common/format.h). It is three
// int8 weights that are each minus the weight offset, and a zero. Unless it is all zero, every
// column is also multiplied by that.
//
// Scratch is the sliding method's row of padding.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/common/method.h"

namespace plumb::zipped {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);

inline constexpr Method kMethod = {accepts, needs, pack, {.transposing = true, .repeating = true}};

inline constexpr std::int32_t kFilter = 3;
inline constexpr std::int32_t kBlockVectors = 4;

// x86 unpacks within each 16 bytes, so a segment can be no smaller.
inline constexpr std::int32_t kMinSegmentBytes = 16;

// Cuts the channels into blocks whose widths are powers of two. The last is the narrowest that
// covers what is left, and it starts early if that does not fill it.
struct Blocks {
  constexpr Blocks(std::int32_t vector_bytes, std::int32_t all_channels)
      : channels(all_channels),
        widest(std::min<std::int32_t>(vector_bytes, std::bit_floor<std::uint32_t>(channels))) {}

  [[nodiscard]] PLUMB_ALWAYS_INLINE constexpr std::int32_t count() const {
    return divide_up(channels, widest);
  }
  [[nodiscard]] PLUMB_ALWAYS_INLINE constexpr Range operator[](std::int32_t block) const {
    const std::int32_t end = std::min(channels, (block + 1) * widest);
    const auto width =
        static_cast<std::int32_t>(std::bit_ceil<std::uint32_t>(end - block * widest));
    return {end - std::max(width, std::min(widest, kMinSegmentBytes)), end};
  }

  std::int32_t channels;
  std::int32_t widest;
};

}  // namespace plumb::zipped
