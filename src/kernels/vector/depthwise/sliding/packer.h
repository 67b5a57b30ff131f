// Plans and packs the common depthwise layers: NHWC, 3x3 or 5x5, stride 1 or 2, multiplier 1. The
// loops are in simd/sliding_depthwise.h.
//
// Packed data is a block for each vector of channels. Where the channels do not fill the last
// vector, it starts early and repeats some.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

class BlockWriter;

// How a column of input rows meets the filter. The column is loaded as vectors that each hold
// `group` adjacent rows and start `spacing` rows apart. An output row whose window starts inside
// such a vector uses a copy of the weights that is moved down by as much: its phase.
struct ColumnScheme {
  std::int32_t filter;
  std::int32_t stride;
  std::int32_t group;

  // Instructions that multiply one filter column.
  [[nodiscard]] constexpr std::int32_t products() const { return divide_up(filter, group); }
  [[nodiscard]] constexpr std::int32_t spacing() const { return products() * group - filter + 1; }
  [[nodiscard]] constexpr std::int32_t phases() const { return divide_up(spacing(), stride); }
  [[nodiscard]] constexpr std::int32_t steps() const { return phases() * filter * products(); }

  [[nodiscard]] constexpr std::int32_t phase(std::int32_t output_row) const {
    return output_row * stride % spacing() / stride;
  }
  // Which of the column's vectors a product of an output row reads.
  [[nodiscard]] constexpr std::int32_t operand(std::int32_t output_row,
                                               std::int32_t product) const {
    return (output_row * stride + product * group) / spacing();
  }
  [[nodiscard]] constexpr std::int32_t step(std::int32_t phase, std::int32_t filter_column,
                                            std::int32_t product) const {
    return (phase * filter + filter_column) * products() + product;
  }
};

// Vectors of channels in one block of the domain. The last block also takes an overlapping vector.
inline constexpr std::int32_t kSlidingBlockVectors = 4;

// The most output columns that one pass slides over.
inline constexpr std::int32_t kSlidingStripColumns = 56;

constexpr ColumnScheme column_scheme(VectorFormat format, const ConvParams& p) {
  return {p.y.filter, p.y.stride, format.group()};
}

// Places every tap, once for each phase.
void place_columns(ColumnScheme scheme, BlockWriter& writer, std::int32_t weight_offset = 0);

// For the row of padding, which spans the inputs of one strip.
std::int64_t strip_scratch_bytes(const ConvParams& p);

// x86 has zipped_plan.h for bytes.
constexpr bool slides_3x3(VectorFormat format) {
  return format.scheme != Scheme::quads || format.is_neon();
}

// Whether the layer has the geometry above, whatever its type and channels.
bool slides(VectorFormat format, const ConvProblem& problem);

bool sliding_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds sliding_needs(VectorFormat format, const ConvProblem& problem);
void pack_sliding(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                  std::byte* data);

}  // namespace plumb
