// The transposing adapter, which gives a depthwise method for NHWC the NCHW layers with small
// planes.
//
// In NCHW a vector runs along one channel's plane. A small plane leaves vectors partly empty, and
// its halo is a large share of it. Then it is quicker to take a block of channels, transpose its
// whole input into scratch as NHWC, run the method on that, and transpose the results back. Each
// block is a layer of its own to the method. The last block also takes the channels that are left
// over.
//
// The packed weights are those of one block after another. The kernel's own parameters:
//
//   +--------------+---------------------------+-----------------------------+
//   | MemoryLayout | parameters of every block | parameters of the last one  |
//   |              | but the last              |                             |
//   +--------------+---------------------------+-----------------------------+
//
// Scratch, from its first cache line:
//
//   +-------------+--------------+---------------------------+
//   | NHWC inputs | NHWC results | the inner layer's scratch |
//   +-------------+--------------+---------------------------+
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/depthwise/adapters/adapted.h"

namespace plumb::transposing {

struct MemoryLayout {
  std::int32_t blocks;
  std::int32_t block_channels;  // Of the input, in every block but the last.
  std::int32_t block_bytes;     // Of its packed weights, likewise.
  std::int32_t last_params_offset;
  std::int32_t inputs_bytes;
  std::int32_t results_bytes;
  // The whole domain of an inner layer.
  Tile last_tile;
  Tile tile;
};

// Whether the layer is quicker transposed than with the flat method on its planes.
PLUMB_ALWAYS_INLINE constexpr bool applies(const ConvParams& p) {
  // With fewer channels than these, transposed pixels would leave vectors mostly empty, or partly.
  constexpr std::int32_t kMinChannels = 8;
  constexpr std::int32_t kMinWideChannels = 16;
  constexpr std::int32_t kMinWideInputChannels = 4;
  // A window up to this extent and stride costs a plane little halo, and little gathering.
  constexpr std::int32_t kMaxSmallExtent = 5;
  constexpr std::int32_t kMaxSmallStride = 2;
  // Planes of more outputs than this stay as they are. The limit is lower if the window suits them.
  constexpr std::int64_t kMaxPixels = 1600;
  constexpr std::int64_t kMaxPixelsIfSuited = 600;
  // A block's whole input must fit in scratch, whatever the stride.
  constexpr std::int64_t kMaxInputPixels = 10000;

  if (p.layout != Layout::nchw || p.output_channels() < kMinChannels) return false;
  const bool is_narrow = p.output_channels() < kMinWideChannels || p.groups < kMinWideInputChannels;
  const bool suits_planes = is_narrow
                                ? p.x.extent() <= p.x.output
                                : p.x.extent() <= kMaxSmallExtent && p.x.stride <= kMaxSmallStride;
  return std::int64_t{p.y.output} * p.x.output <=
             (suits_planes ? kMaxPixelsIfSuited : kMaxPixels) &&
         std::int64_t{p.y.input} * p.x.input <= kMaxInputPixels;
}

bool accepts(const AdaptedMethod& inner, const ConvProblem& problem);
KernelNeeds needs(const AdaptedMethod& inner, const ConvProblem& problem);
void pack(const AdaptedMethod& inner, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(const AdaptedMethod& inner, const ConvProblem& problem, std::byte* params);

}  // namespace plumb::transposing
