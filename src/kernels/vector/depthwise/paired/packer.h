// Plans and packs the common 8-bit depthwise layers for CPUs that multiply int16 in pairs but have
// no byte dot product. The loops are in simd/paired_depthwise.h.
//
// Filter rows are paired with each other. The odd one out, the last, pairs neighbouring columns, so
// a 3x3 filter takes five products and a 5x5 one thirteen. Packed data is a block for each two
// vectors of channels; where the channels do not fill the last, it starts early and repeats some.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

// The steps of a block.
struct PairedSteps {
  std::int32_t filter;
  std::int32_t stride;

  // Rows `row` and `row + 1` of a filter column, for an even row.
  [[nodiscard]] constexpr std::int32_t down(std::int32_t row, std::int32_t column) const {
    return row / 2 * filter + column;
  }
  // Columns `column` and `column + 1` of the last row, from -1 on. With stride 2, `column` is odd.
  [[nodiscard]] constexpr std::int32_t across(std::int32_t column) const {
    return down(filter - 1, (column + 1) / stride);
  }
  [[nodiscard]] constexpr std::int32_t count() const { return across(filter); }
};

// The most outputs that one table of input addresses serves.
struct PairedBand {
  std::int32_t rows;
  std::int32_t columns;
};

inline constexpr std::int32_t kPairedMostInputRows = 16;

// Packed data starts with a PairedBand.
inline constexpr std::int32_t kPairedBlocksOffset = kCacheLine;

// Blocks of packed data in one block of the domain. The last also takes an overlapping one.
inline constexpr std::int32_t kPairedBlocksInTile = 2;

bool paired_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds paired_needs(VectorFormat format, const ConvProblem& problem);
void pack_paired(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                 std::byte* data);

}  // namespace plumb
