// Gives a depthwise kernel for multiplier 1 any multiplier. Input rows are copied to a ring in
// scratch, with each channel repeated for its outputs, and the kernel runs on that. The loop is in
// simd/repeat_channels.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/method.h"

namespace plumb {

// Packed data is this, a shuffle for each 16 bytes that 16 input bytes become, and the inner
// kernel's packed bytes.
struct RepeatPlan {
  static constexpr std::int32_t kShuffleBytes = 16;

  std::int32_t band_rows;  // Of the output, in one call of the inner kernel.
  std::int32_t ring_rows;
  std::int32_t ring_bytes;  // The inner kernel's scratch follows.
  std::int32_t inner_offset;
};

// These are `nest`'s own for multiplier 1.
bool accepts_repeating(const VectorNest& nest, VectorFormat format, const ConvProblem& problem);
KernelNeeds needs_repeating(const VectorNest& nest, VectorFormat format,
                            const ConvProblem& problem);
void pack_repeating(const VectorNest& nest, VectorFormat format, const ConvProblem& problem,
                    const ConvWeights& weights, std::byte* data);

}  // namespace plumb
