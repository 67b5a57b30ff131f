// Plans and packs any depthwise convolution as a filter over flat arrays. The loops are in
// simd/flat_depthwise.h.
//
// The output channels are cut into slabs. For one slab, a band of the input is gathered into padded
// planes, one for each remainder of the stride, with each input channel repeated for its outputs.
// There every tap is a constant offset, so that
//
//     output[i] = sum over taps of gathered[i + offset[tap]] * weight[tap][i mod width]
//
// whatever the layout, stride, dilation and multiplier were. That is computed a cell at a time:
// four vectors, which hold one pixel of a wide slab or many of a narrow one. An NCHW plane is a
// slab of width 1.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

inline constexpr std::int32_t kCellVectors = 4;

// Cells whose sums are in registers at once.
constexpr std::int32_t flat_tile_cells(VectorFormat format) {
  return format.registers < 32 ? 3 : 4;
}

// A band holds outputs that are `phases` apart; with the dilation there, neighbours share inputs
// again. Position i of plane a is the input at the band's first + a * dilation + i * spacing.
struct PlaneAxis {
  std::int32_t phases;
  std::int32_t spacing;
  std::int32_t period;  // Taps this far apart read one plane,
  std::int32_t shift;   // this many positions apart.
  std::int32_t planes;
  std::int32_t halo;  // A plane's positions beyond one per output.
  std::int32_t band;  // The most outputs in a band.

  [[nodiscard]] constexpr std::int32_t plane_of(std::int32_t tap) const { return tap % period; }
  [[nodiscard]] constexpr std::int32_t position_of(std::int32_t tap) const {
    return tap / period * shift;
  }
};

// Gathers up to 16 bytes with one shuffle: a piece of one pixel, or several small pixels.
struct GatherPiece {
  std::uint8_t indices[16];
  std::int32_t source;        // Bytes from the input pixel's first channel.
  std::int32_t source_bytes;  // From the first byte that one pixel reads to its last.
  std::int32_t bytes;         // Written for one pixel.
  std::int32_t pixels;
};

// Slabs of one width. Their packed data is each tap's offset, then for each slab its GatherPieces
// and its block. Sizes are in values unless they say bytes.
struct SlabClass {
  std::int32_t width;
  std::int32_t first_channel;
  Range slabs;  // As blocks of the domain.
  PlaneAxis y;
  PlaneAxis x;
  std::int32_t row_size;
  std::int32_t plane_size;
  std::int32_t pieces;       // 0 if plain copies gather a slab.
  std::int32_t taps_offset;  // Bytes into the packed data.
  std::int32_t slabs_offset;
  std::int32_t pieces_bytes;
  std::int32_t slab_bytes;
  // Scratch holds the band's row pointers, the gathered planes, their converted copy and the
  // results.
  std::int32_t pointers_bytes;
  std::int32_t gathered_bytes;
  std::int32_t converted_bytes;

  [[nodiscard]] constexpr std::int32_t plane_offset(std::int32_t y_plane,
                                                    std::int32_t x_plane) const {
    return (y_plane * x.planes + x_plane) * plane_size;
  }
  [[nodiscard]] constexpr std::int32_t tap_offset(std::int32_t ky, std::int32_t kx) const {
    return plane_offset(y.plane_of(ky), x.plane_of(kx)) + y.position_of(ky) * row_size +
           x.position_of(kx) * width;
  }
};

// Packed data is this, its SlabClasses, and their data.
struct FlatPlan {
  // Whole cells, a half, a quarter, and the channels that are left.
  static constexpr std::int32_t kMaxClasses = 4;

  std::int32_t classes;
  std::int32_t steps;
  Size2D group;  // The taps that one instruction multiplies.
};

// How many values a band gathers for each output, halos included.
double flat_gathers_per_output(VectorFormat format, const ConvProblem& problem);

bool flat_accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds flat_needs(VectorFormat format, const ConvProblem& problem);
void pack_flat(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
               std::byte* data);

}  // namespace plumb
