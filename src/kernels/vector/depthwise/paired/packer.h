// The paired method: the sliding method's 8-bit layers, on a CPU that multiplies int16 in pairs but
// has no dot product of bytes. common/method.h has the terms that all methods share.
//
// A step multiplies two taps, and a filter column has an odd number. Filling each column up with a
// zero would take six steps for a 3x3 filter. So rows are paired *down* a column, except for the
// last row, whose taps are paired *across* it. That takes five steps, or thirteen for 5x5:
//
//   +---+---+---+
//   | 0 | 1 | 2 |      each number is a step
//   | 0 | 1 | 2 |
//   +---+---+---+
//   | 3 | 4   4 |
//   +---+-------+
//
// A block is two vectors of sums, which is one vector of int16. It slides along an output row, and
// takes two input columns at a time. Each is loaded once, and added to every output whose window
// covers it. With a stride of 1, every other window starts in the middle of such a pair of columns,
// so the last row is packed a second time, paired the other way.
//
// The inputs are found through an indirection buffer, which is filled once for a cache tile and
// serves all its blocks. A dilated layer is run one phase at a time (kernels/api/phases.h).
//
// The kernel's own parameters are a MemoryLayout. The packed weights, with blocks that are cut as
// common/channel_blocks.h says:
//
//   +---------------------------------------------+---------+- -
//   | block 0                                     | block 1 |
//   | header | fields | steps down | steps across |         |
//   +---------------------------------------------+---------+- -
//
// Scratch, from its first cache line:
//
//   +----------------------+-----------------------------------------------------------+
//   | one pixel of padding | for each input column, the address of each row's pixel    |
//   +----------------------+-----------------------------------------------------------+
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/common/channel_blocks.h"
#include "kernels/vector/common/method.h"

namespace plumb::paired {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(VectorFormat format, const ConvProblem& problem, std::byte* params);

inline constexpr Method kMethod = {
    accepts, needs, pack, {.transposing = true, .repeating = true}, write_params};

// The size of a full cache tile, in outputs.
struct MemoryLayout {
  std::int32_t rows;
  std::int32_t columns;  // Even.
};

inline constexpr std::int32_t kBlockVectors = 2;

// A unit is two blocks, so that it has a whole vector of bytes in each pixel.
PLUMB_ALWAYS_INLINE constexpr ChannelBlocks blocks_of(std::int32_t lanes, const ConvParams& p) {
  return {.channels = p.groups, .width = kBlockVectors * lanes, .unit_blocks = 2};
}

// Where a packed block has the weights of each pair of taps.
struct Steps {
  std::int32_t filter;
  std::int32_t stride;

  // Rows `row` and `row + 1` of a filter column, for an even row.
  [[nodiscard]] constexpr std::int32_t down(std::int32_t row, std::int32_t column) const {
    return row / 2 * filter + column;
  }
  // Columns `column` and `column + 1` of the last row. A column beside the filter, such as -1, has
  // a weight of zero. With a stride of 2, `column` is always odd.
  [[nodiscard]] constexpr std::int32_t across(std::int32_t column) const {
    return down(filter - 1, (column + 1) / stride);
  }
  [[nodiscard]] constexpr std::int32_t count() const { return across(filter); }
};

}  // namespace plumb::paired
