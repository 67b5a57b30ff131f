// The flat method: nearly any depthwise convolution, as a filter over one-dimensional arrays.
// common/method.h has the terms that all methods share.
//
// The other depthwise methods fill a vector with channels of one pixel. They need enough channels,
// side by side, and most need a particular filter. This method takes whatever they leave: few
// channels, NCHW, and any filter, stride, dilation or depth multiplier. It first copies the input
// into a form in which all those differences are gone, and then runs one simple loop on full
// vectors. It leaves one input channel with many outputs to the gemm method.
//
// Blocks. The output channels are cut into blocks, and a block's *width* is its number of channels.
// As many blocks as possible are four vectors wide. The remaining channels make at most one block
// of two vectors, one of a single vector, and one that is narrower. In NCHW every channel is a
// block of width 1, unless the image is so small that the transposing adapter has turned it into
// NHWC. Blocks of one width have the same BlockShape.
//
// Planes. For each cache tile and each block, the inputs are *gathered* into *planes* in scratch. A
// plane is a small padded image of that block alone, with `width` adjacent values to a pixel, and
// with each input channel repeated for every output channel that reads it. A stride is removed by
// dealing the pixels out to several planes, one for each remainder of the stride in each axis. Here
// is one row of a block with channels a and b, under 3 taps with a stride of 2:
//
//   input      a0 b0 a1 b1 a2 b2 a3 b3 a4 b4 a5 b5 a6 b6
//
//   plane 0    a0 b0 a2 b2 a4 b4 a6 b6      tap 0 reads from a0 on, and tap 2 from a2 on
//   plane 1    a1 b1 a3 b3 a5 b5            tap 1 reads from a1 on
//
//   output     A0 B0 A1 B1 A2 B2
//
// Now every tap finds the inputs of adjacent outputs side by side, at an offset that is the same
// for all of them. A plane's rows follow each other, so that also holds from row to row. The whole
// cache tile is therefore one flat array, whatever the layer was:
//
//     result[i] = sum over taps of planes[i + offset[tap]] * weight[tap][i mod width]
//
// A plane has a few more rows and columns than the cache tile has outputs: its *halo*. A dilation
// needs nothing new. It makes the offsets and the halo larger, and any factor that it shares with
// the stride leaves fewer remainders: an axis has min(filter, stride / gcd(stride, dilation))
// planes. But a large halo is wasted
// work, so a cache tile may instead take the outputs of just one phase (kernels/api/phases.h), for
// which the taps are adjacent again. choose_cache_tile in layout.cc decides that for each axis.
//
// Chunks. The flat array is computed a *chunk* at a time, which is four vectors: one pixel of the
// widest block, or many pixels of a narrow one. That is why few channels still fill vectors. The
// packed block repeats its channels across the chunk's lanes. If the width does not divide the
// chunk, the next chunk starts after the last whole pixel, and the two overlap. With chunks of 16
// values and a width of 3:
//
//   chunk 0    a b c a b c a b c a b c a b c a
//   chunk 1                                  a b c a b c ...
//
// A microtile is a few chunks, which share each load of the weights.
//
// So a block of a cache tile takes up to four sweeps, all of them within the cache:
//
//   1. Gather the planes (staging.h).
//   2. Convert them to operands, unless they are float32 (operands.h). If a step multiplies two or
//      four products in a lane, each lane gets the values under that many adjacent taps.
//   3. Multiply (loops.h). If every row is a whole number of chunks that lie in the output just as
//      they do in the vectors, they are stored there directly.
//   4. Otherwise sweep 3 runs over the whole array, halo columns included, and stores to scratch.
//      The real outputs are then *scattered* from there (staging.h).
//
// The kernel's own parameters:
//
//   +--------------+-------------+-------------------------+-------------------------+- -
//   | MemoryLayout | BlockShapes | step offsets of shape 0 | step offsets of shape 1 |
//   +--------------+-------------+-------------------------+-------------------------+- -
//
// The packed weights, in which the blocks of each shape start on a cache line:
//
//   +-----------------------------+---------+- -+---------+- -
//   | block 0 of shape 0          | block 1 |   | block 0 of shape 1
//   | GatherPieces | packed block |         |   |         |
//   +-----------------------------+---------+- -+---------+- -
//
// Scratch, from its first cache line:
//
//   +------------------------+-----------------+------------------+-------------------+
//   | addresses of the rows: | gathered planes | converted planes | results, laid out |
//   | output, then input     |                 |                  | like one plane    |
//   +------------------------+-----------------+------------------+-------------------+
#pragma once

#include <cstddef>

#include "kernels/vector/common/method.h"

namespace plumb::flat {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(VectorFormat format, const ConvProblem& problem, std::byte* params);

inline constexpr Method kMethod = {accepts, needs, pack, {.transposing = true}, write_params};

// How many values a full cache tile gathers for each of its outputs, halos included. It is the
// measure by which other methods compare themselves with this one.
double gathers_per_output(VectorFormat format, const ConvProblem& problem);

}  // namespace plumb::flat
