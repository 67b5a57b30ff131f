// Plans and packs a regular convolution as a matrix product. The loops are in simd/gemm.h.
//
// The output is cut into bands of pixels. A band's input is staged once in scratch, padded and in
// the form that is multiplied; then each pixel's window is a fixed list of offsets from its first
// value. That one list stands for filter size, stride and dilation alike.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

// Output j finds its tap k at staged position j * step + k * tap_step.
struct StagedAxis {
  std::int32_t step;
  std::int32_t tap_step;
  std::int32_t per_tap;  // 1 if each output has its own copy of its taps, 0 if inputs are staged as
                         // they lie.
  std::int32_t band;     // The most outputs in a band.

  [[nodiscard]] constexpr std::int64_t positions(std::int64_t outputs, std::int32_t filter) const {
    return (outputs - 1) * step + std::int64_t{filter - 1} * tap_step + 1;
  }
};

// Packed data is this, the byte offset of each step in a staged window, and then each group's
// blocks.
struct GemmPlan {
  // Pixel lists are filled and read a few entries past their end.
  static constexpr std::int32_t kListSlack = 16;
  // A row is cut into bands at multiples of this, which tiles of every height divide.
  static constexpr std::int32_t kColumnGranule = 24;
  // Of a bool in a block's header. See may_fold.
  static constexpr std::int32_t kFoldedOffset = sizeof(Rescaling);

  StagedAxis y;
  StagedAxis x;
  std::int32_t merged_pixels;  // See merge_pixels.
  std::int32_t staged;         // 0 if the input is multiplied where it lies.
  std::int32_t joins_rows;     // 1 if adjacent rows can be taken as one long row.
  std::int32_t staged_row_bytes;
  std::int32_t steps;
  std::int32_t run_steps;  // A window is made of runs of adjacent values, each this many steps.
  std::int32_t run_values;
  std::int32_t weight_offset;  // Added to every weight to make it int8.
  std::int32_t blocks_offset;  // In the packed data.
  std::int32_t group_blocks;
  std::int32_t block_channels;  // Of a full block.
  std::int32_t block_bytes;
  std::int32_t group_bytes;
  // Scratch holds three lists with an entry per pixel, an NCHW band's results, and the staged
  // input.
  std::int32_t list_bytes;
  std::int32_t results_bytes;
};

// Takes `count` adjacent pixels of a dense output for one, so that few channels still fill vectors.
// Their filter spans all their windows, and has zeros where a pixel's own does not reach.
[[gnu::always_inline]] constexpr void merge_pixels(ConvParams& p, std::int32_t count) {
  if (count == 1) return;
  p.x.filter += (count - 1) * p.x.stride;
  p.x.dilation = 1;
  p.x.stride *= count;
  p.x.output /= count;
  p.group_outputs *= count;
  p.output.column *= count;
}

// The most vectors of output channels in a block. With 16 registers, integers leave room for two.
constexpr std::int32_t gemm_most_vectors(VectorFormat format) {
  return format.registers >= 32 ? 4 : format.scheme == Scheme::floats ? 3 : 2;
}

// A block that leaves half of its last vector empty can be folded: each channel takes two lanes,
// for an even step and the next, and they are added at the end. That fills an odd number of
// vectors.
constexpr bool may_fold(VectorFormat format, std::int32_t vectors) {
  return format.lanes() == 16 && format.weight_bytes() == format.vector_bytes && vectors <= 2;
}

bool gemm_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds gemm_needs(VectorFormat format, const ConvProblem& problem);
void pack_gemm(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
               std::byte* data);

}  // namespace plumb
