// The repeating adapter, which gives a depthwise method for multiplier 1 any depth multiplier.
//
// With multiplier m, each input channel feeds m adjacent output channels. That is the same as a
// layer with multiplier 1, on an input in which every channel is repeated m times:
//
//   input pixel      a b c
//   repeated pixel   a a b b c c      for m = 2
//
// The adapter takes the tile a band of a few output rows at a time. It repeats the input rows that
// the band newly needs into a ring in scratch, and calls the method on that ring.
//
// The packed weights are the inner layer's. In the kernel's own parameters, the shuffles say how
// each 16 input bytes become m times 16:
//
//   +--------------+------------+------------------------------+
//   | MemoryLayout | m shuffles | the inner layer's parameters |
//   +--------------+------------+------------------------------+
//
// Scratch, from its first cache line:
//
//   +-----------------------+---------------------------+
//   | ring of repeated rows | the inner layer's scratch |
//   +-----------------------+---------------------------+
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/depthwise/adapters/adapted.h"

namespace plumb::repeating {

inline constexpr std::int32_t kShuffleBytes = 16;

struct MemoryLayout {
  std::int32_t band_rows;  // The output rows of one call of the method.
  std::int32_t ring_rows;
  std::int32_t ring_bytes;
  std::int32_t inner_offset;  // In the kernel's own parameters.
};

PLUMB_ALWAYS_INLINE constexpr bool applies(const ConvParams& p) { return p.group_outputs > 1; }

bool accepts(const AdaptedMethod& inner, const ConvProblem& problem);
KernelNeeds needs(const AdaptedMethod& inner, const ConvProblem& problem);
void pack(const AdaptedMethod& inner, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(const AdaptedMethod& inner, const ConvProblem& problem, std::byte* params);

}  // namespace plumb::repeating
