// The direct method, for float32 layers with few weights and many pixels, on x86: pointwise layers
// of up to a hundred channels or so, a network's first layer, and heads with one or two channels.
// common/method.h has the terms that all methods share.
//
// Their sums are so short that the gemm method spends a quarter of its time on staging inputs and
// listing addresses. This method multiplies in the same way, a few pixels by a few vectors of
// channels, but it takes only pixels that are evenly spaced, and reads their inputs where they lie.
// Those are one row of the output, or any number of rows if the layer is pointwise. A window is a
// *run* of adjacent values for each row of the filter. Runs above or below the image are skipped,
// and only the few pixels at a padded end of a row are staged.
//
// A *plain* block takes one input at each step, and has a lane for each channel. A *paired* block
// takes two adjacent inputs, a in the even lanes and b in the odd ones. Each channel then has two
// partial sums, which are added at the end. That fills the lanes where channels end half-way
// through a vector, and it halves the loads of inputs. With 4 lanes and 6 channels:
//
//   input              a  b  a  b     a  b  a  b     a  b  a  b
//   channel            0  1  2  3     1  0  3  2     4  4  5  5
//                      partial 0      partial 1      partial 2
//
// A layer with only one or two channels is a *dotted* block. It has a vector of sums for each
// channel, takes a whole vector of inputs at each step, and adds up the lanes at the end.
//
// The kernel's own parameters are a MemoryLayout and its Blocks. A packed block is a vector for
// each sum of a pixel to start from, and then as many vectors of weights for each step. Scratch is
// an offset for each run, and then the staged inputs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/method.h"

namespace plumb::direct {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(VectorFormat format, const ConvProblem& problem, std::byte* params);

inline constexpr Method kMethod = {.accepts = accepts,
                                   .needs = needs,
                                   .pack = pack,
                                   .write_params = write_params,
                                   .epilogues = EpilogueSupport::in_place};

inline constexpr std::int32_t kMaxBlockSums = 3;
inline constexpr std::int32_t kMaxDottedChannels = 2;
// Wider vectors than these leave layers with no more channels to them.
inline constexpr std::int32_t kNarrowLanes = 8;

// A quarter of the registers is left for weights and inputs. Each pixel also keeps its address in a
// general register, of which there are enough for eight.
constexpr std::int32_t microtile_pixels(std::int32_t registers, std::int32_t block_sums) {
  const std::int32_t fitting = registers * 3 / 4 / block_sums;
  return fitting < 8 ? fitting : 8;
}

// While a microtile is clamped and stored, the multipliers are busy only if the CPU can look past
// that to the next one. After a short sum this matters more than the loads that a large microtile
// saves, so the largest is halved to this many vectors.
inline constexpr std::int32_t kMaxShortSums = 12;

struct Block {
  Range channels;
  std::int32_t sums;         // The vectors of sums that each pixel has.
  std::int32_t step_inputs;  // 1, 2 or a vector's lanes.
  std::int32_t run_steps;
  std::int32_t offset;  // In the packed weights.
};

struct MemoryLayout {
  std::int32_t blocks;
  std::int32_t joins_rows;      // 1 if adjacent rows can be taken as one long row.
  std::int32_t has_short_sums;  // 1 if microtiles keep to kMaxShortSums.
  std::int32_t tile_columns;    // Of a full cache tile.
  std::int32_t staged_columns;  // The outputs whose inputs are staged at once.
  std::int32_t staged_row_bytes;
};

}  // namespace plumb::direct
