// Reorders a block's weights for instructions that do not find a lane's weights in that lane.
//
// BlockWriter puts all the weights that a lane multiplies in a step side by side, which is how x86
// and NEON's sdot take them. Below, a letter is a channel, and a digit counts its weights.
//
//   as written        a0 a1 a2 a3  b0 b1 b2 b3  c0 c1 c2 c3  d0 d1 d2 d3
//
// A widening multiplication takes half a vector, so each half must have weights of every channel.
// For bytes, four steps at a time are also rotated among the lanes: see gemm/lane_products.h.
//
//   widening          a0 a1 b0 b1  c0 c1 d0 d1  a2 a3 b2 b3  c2 c3 d2 d3
//
// The matrix instruction takes eight weights of each of two channels, so two steps trade halves.
//
//   matrix, 1st step  a0 a1 a2 a3  a4 a5 a6 a7  b0 b1 b2 b3  b4 b5 b6 b7
//   matrix, 2nd step  c0 c1 c2 c3  c4 c5 c6 c7  d0 d1 d2 d3  d4 d5 d6 d7
//
// Multiplication::bytes is written with one tap in each step. For a dot product, every four taps
// after the first are transposed into the order at the top: see depthwise/listed/entry_bytes.cc.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb::inline vector {

struct BlockWeights {
  std::byte* bytes;  // Of the first step.
  std::int32_t vectors;
  std::int32_t steps;
  std::int32_t run_steps;  // In each run, if the block was written in runs.
};

void reorder_weights(VectorFormat format, const BlockWeights& weights);

// With ByteInstruction::widening, the quick loops add two products of bytes in 16 bits before they
// widen them. That overflows only for 2 * -128 * -128. Returns whether the reordered weights have
// such a pair, in which case the block must take Rescaling::general, whose loops widen each
// product.
bool may_overflow_16_bits(VectorFormat format, const BlockWeights& weights);

}  // namespace plumb::inline vector
