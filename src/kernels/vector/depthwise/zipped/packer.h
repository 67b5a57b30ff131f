// The zipped method: x86's 8-bit depthwise layers of 3x3 and 5x5, with a stride of 1 or 2. It is a
// variation on the sliding method, and common/method.h has the terms that all methods share.
//
// A product of bytes wants a channel's taps side by side in a lane, but in NHWC they are a row
// apart, and the shuffles that bring them together cost more than the products. This method spends
// the fewest. It loads a whole vector of bytes from each of four input rows, and *zips* them with
// eight unpack instructions into four vectors. Each lane then has one channel's four rows:
//
//   row 0   a0 b0 c0 d0 e0 ...
//   row 1   a1 b1 c1 d1 e1 ...          vector 0   a0 a1 a2 a3 | b0 b1 b2 b3 | c0 ...
//   row 2   a2 b2 c2 d2 e2 ...    ->    vector 1   e0 e1 e2 e3 | ...
//   row 3   a3 b3 c3 d3 e3 ...          ...
//
// A *pass* slides along one or two output rows. It zips each input column once, and keeps it for as
// long as it is under the window. Unpacking leaves the channels out of order, but the packs that
// narrow the outputs undo just that. DotSteps and TripleSteps below say which rows are zipped, and
// how they are multiplied.
//
// A block with too few channels for a vector of bytes takes a half or a quarter of one, a
// *segment*, and other output rows fill the other segments. Under a 3x3 filter with a stride of 1,
// dense pixels of 4 or 8 channels lie side by side in a vector instead.
//
// The packed weights are a block of four vectors for each of Blocks. The method's word in its
// header is zero, unless the weights need the slower *careful* products. A block with the general
// formula takes those too.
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

inline constexpr std::int32_t kBlockVectors = 4;

// x86 unpacks within each 16 bytes, so a segment can be no smaller.
inline constexpr std::int32_t kMinSegmentBytes = 16;

// The steps with a dot product. Each multiplies a *part* of an input column, which is four rows.
// Two output rows share those parts, and each has its own copy of the filter. For 3 taps and a
// stride of 1:
//
//   input row       0   1   2   3
//   output row 0  [ w0  w1  w2  0 ]
//   output row 1  [ 0   w0  w1  w2]
//
// With a stride of 2, a part has room for only one output row of 3 taps.
//
// If a weight of the block does not fit in int8, they all get the weight offset (common/format.h).
// The method's word is then four int8 that are each minus that offset, and the careful products
// multiply each window by those too.
struct DotSteps {
  std::int32_t filter;
  std::int32_t stride;

  [[nodiscard]] constexpr std::int32_t parts() const { return divide_up(filter, 4); }
  [[nodiscard]] constexpr std::int32_t output_rows() const {
    return filter + stride <= 4 * parts() ? 2 : 1;
  }
  // The filter row that an output row has at one of a part's four bytes, if it is within the
  // filter.
  [[nodiscard]] constexpr std::int32_t filter_row(std::int32_t output_row, std::int32_t part,
                                                  std::int32_t byte) const {
    return 4 * part + byte - output_row * stride;
  }
  [[nodiscard]] constexpr std::int32_t step(std::int32_t column, std::int32_t output_row,
                                            std::int32_t part) const {
    return (column * output_rows() + output_row) * parts() + part;
  }
  [[nodiscard]] constexpr std::int32_t count() const { return step(filter, 0, 0); }
};

// The steps without a dot product. The first three rows of a filter column are a Triple
// (triple.h), which takes one step for its bytes and one for its factors. Any other two are a pair
// of int16.
//
// If some column of the block is no Triple, the method's word is 1. The careful products widen
// the even and the odd bytes of each lane, and the two steps are their weights as pairs of int16.
struct TripleSteps {
  static constexpr std::int32_t kBytes = 0;
  static constexpr std::int32_t kFactors = 1;
  static constexpr std::int32_t kLastRows = 2;

  std::int32_t filter;

  [[nodiscard]] constexpr std::int32_t step(std::int32_t column, std::int32_t which) const {
    return column * (filter == 3 ? 2 : 3) + which;
  }
  [[nodiscard]] constexpr std::int32_t count() const { return step(filter, 0); }
};

PLUMB_ALWAYS_INLINE constexpr std::int64_t block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(kBlockVectors, format.byte_instruction == ByteInstruction::dot
                                               ? DotSteps{p.y.filter, p.y.stride}.count()
                                               : TripleSteps{p.y.filter}.count());
}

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
