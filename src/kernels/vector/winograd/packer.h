// The winograd method: a deep 3x3 convolution with a stride of 1, in a third of the
// multiplications. common/method.h has the terms that all methods share.
//
// The output is cut into *patches* of 2 rows by 4 columns, counted from the image's corner. A patch
// depends on 4x6 inputs, and takes 72 products for each pair of an input and an output channel.
// Winograd's minimal filtering, F(2x4, 3x3), gets the same sums from 24:
//
//     4x6 inputs  --transform-->  24 values --+
//                                             x-->  24 sums  --transform-->  2x4 outputs
//     3x3 taps    --transform-->  24 values --+
//
// Each of the 24 is a *point*, and each point is a matrix product of its own: (patches x input
// channels) times (input channels x output channels). The transforms (transforms.h) cost little
// beside that, if there are many channels.
//
// Why a patch has only two rows: the sums of its upper row then never touch the fourth row of
// inputs, nor those of its lower row the first. So each output row is computed from the three rows
// under its windows alone, and has the same bits whatever rows a tile or a ring holds. Along a row
// the inputs of neighbours do take part, and cancel. In integers they cancel exactly. In floats
// they may not, which outputs.h detects.
//
// Transformed weights are 24/9 the size of the filter, and would cost that much more to load, to
// keep and to fetch. So the packed weights are plain blocks, in which the nine taps take turns, and
// are transformed as they are needed: a *chunk* of steps at a time, for all the patches of a cache
// tile.
//
// Scratch, from its first cache line. Each innermost element is a vector:
//
//   +-------------------------+-----------------------+-----------------------------+
//   | weights:                | sums:                 | operands:                   |
//   | [step][6 points][block] | [patch][point][block] | [kLanes steps][patch][point]|
//   +-------------------------+-----------------------+-----------------------------+
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/method.h"

namespace plumb::winograd {

inline constexpr std::int32_t kFilterSize = 3;
inline constexpr std::int32_t kTaps = kFilterSize * kFilterSize;
inline constexpr std::int32_t kPatchRows = 2;
inline constexpr std::int32_t kPatchColumns = 4;
inline constexpr std::int32_t kPointRows = kPatchRows + kFilterSize - 1;
inline constexpr std::int32_t kPointColumns = kPatchColumns + kFilterSize - 1;
inline constexpr std::int32_t kPoints = kPointRows * kPointColumns;

// Narrow blocks keep the sums of many patches in the cache. The last may have one vector.
inline constexpr std::int32_t kBlockVectors = 2;
// The inner loop takes this many steps at once, so each tap is padded to a multiple.
inline constexpr std::int32_t kStepMultiple = 4;

// A chunk's taps and one row of its points should share the first-level cache with the sums.
constexpr std::int32_t chunk_steps(VectorFormat format) {
  return format.vector_bytes > 32 ? 16 : 32;
}

// A microtile has a multiple of `unit` patches, up to `max`.
struct MicrotileSizes {
  std::int32_t unit;
  std::int32_t max;
};

constexpr MicrotileSizes microtile_sizes(VectorFormat format) {
  // To multiply by lane, each patch also needs a register for its operands.
  if (format.multiplies_by_lane) return {4, format.registers / 4};
  const std::int32_t max = format.registers * 3 / 4 / kBlockVectors;
  return {max / 3, max};
}

// Whether a pixel's last, partial vector of channels may be filled up from the next pixel. Those
// values meet only weights of zero, but a float among them might be NaN.
PLUMB_ALWAYS_INLINE constexpr bool may_overread(const ConvParams& p) {
  return p.input.column == p.group_inputs * p.element_bytes() &&
         (p.type != DType::float32 || p.group_inputs % kStepMultiple == 0);
}

// The kernel's own parameters.
struct MemoryLayout {
  std::int32_t tap_steps;
  std::int32_t has_byte_weights;  // 1 if pairs are packed as Multiplication::byte_pairs.
  std::int32_t block_bytes;       // Of a full block.
  std::int32_t tile_patches;      // Of a full cache tile: a multiple of the microtiles' unit.
  std::int32_t weights_bytes;     // In scratch.
  std::int32_t sums_bytes;
};

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(VectorFormat format, const ConvProblem& problem, std::byte* params);

inline constexpr Method kMethod = {accepts, needs,        pack,
                                   {},      write_params, EpilogueSupport::in_place};

}  // namespace plumb::winograd
