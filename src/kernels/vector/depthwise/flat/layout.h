// The sizes and offsets that the flat method's packer and loops agree on. packer.h explains the
// method, and draws them.
#pragma once

#include <cstdint>

#include "core/compiler.h"
#include "kernels/vector/common/method.h"

namespace plumb::flat {

// Four vectors of 32-bit sums narrow to one whole vector of 8-bit outputs.
inline constexpr std::int32_t kChunkVectors = 4;

constexpr std::int32_t chunk_values(VectorFormat format) { return kChunkVectors * format.lanes(); }

// The sums of a full microtile take 12 of 16 registers, or 16 of 32.
constexpr std::int32_t microtile_chunks(VectorFormat format) {
  return format.registers < 32 ? 3 : 4;
}

// How one axis of the input is dealt out to planes. Position i of plane a holds the input at
//
//     first + a * dilation + i * input_spacing
//
// where `first` is the input under the first tap of the cache tile's first output. Output j of the
// cache tile then finds its tap k in plane_of(k), at position j + position_of(k). For the example
// in packer.h there is 1 phase, the input spacing and the tap period are 2, and the halo is 1.
struct PlaneAxis {
  std::int32_t phases;         // A cache tile's outputs are this far apart.
  std::int32_t input_spacing;  // The stride between those outputs: phases * stride.
  std::int32_t tap_period;     // Taps that are this far apart read the same plane,
  std::int32_t tap_shift;      // at positions that are this far apart.
  std::int32_t planes;         // The tap period, unless the filter has fewer taps.
  std::int32_t halo;           // How many more positions a plane has than there are outputs.
  std::int32_t tile_outputs;   // The size of a full cache tile.

  [[nodiscard]] constexpr std::int32_t plane_of(std::int32_t tap) const { return tap % tap_period; }
  [[nodiscard]] constexpr std::int32_t position_of(std::int32_t tap) const {
    return tap / tap_period * tap_shift;
  }
};

// One byte shuffle of a gather. It loads 16 bytes of the input, and makes of them either up to 16
// bytes of one gathered pixel, with channels repeated, or several small pixels.
struct GatherPiece {
  static constexpr std::int32_t kBytes = 16;

  std::uint8_t indices[kBytes];
  std::int32_t source;  // Where the load starts, in bytes from the input pixel's first channel.
  std::int32_t source_bytes;  // How far the bytes that one pixel needs reach from there.
  std::int32_t bytes;         // How many it writes for one pixel.
  std::int32_t pixels;
};

// What the blocks of one width have in common.
struct BlockShape {
  std::int32_t width;
  std::int32_t first_channel;  // Of the first block.
  Range blocks;                // As a Tile counts them.
  PlaneAxis y;
  PlaneAxis x;
  // From one row or plane to the next. They are in values, as they hold before and after
  // conversion.
  std::int32_t row_values;
  std::int32_t plane_values;
  std::int32_t pieces;  // The GatherPieces of each block, or 0 if plain copies gather it.
  // Where the parameters have each step's offset into the operands, in bytes, as an int32.
  std::int32_t steps_offset;
  // In the packed weights.
  std::int32_t blocks_offset;
  std::int32_t pieces_bytes;
  std::int32_t block_bytes;  // With its pieces.
  // The parts of the scratch.
  std::int32_t addresses_bytes;
  std::int32_t gathered_bytes;
  std::int32_t converted_bytes;

  // These two are in values, from the start of the first plane.
  [[nodiscard]] constexpr std::int32_t plane_offset(std::int32_t y_plane,
                                                    std::int32_t x_plane) const {
    return (y_plane * x.planes + x_plane) * plane_values;
  }
  [[nodiscard]] constexpr std::int32_t tap_offset(std::int32_t ky, std::int32_t kx) const {
    return plane_offset(y.plane_of(ky), x.plane_of(kx)) + y.position_of(ky) * row_values +
           x.position_of(kx) * width;
  }
};

// The start of the kernel's own parameters.
struct MemoryLayout {
  std::int32_t shapes;
  std::int32_t steps;
  // The adjacent taps that one step multiplies: a part of a filter column, or of a filter row.
  Size2D step_taps;
};

struct SizedLayout {
  static constexpr std::int32_t kMaxShapes = 4;  // Four vectors, two, one, and less than one.

  MemoryLayout layout = {};
  BlockShape shapes[kMaxShapes] = {};
  std::int64_t params_bytes = 0;
  std::int64_t weight_bytes = 0;
  std::int64_t scratch_bytes = 0;
};

// If any size exceeds kMaxBytes, the layout is of no use.
SizedLayout choose_layout(VectorFormat format, const ConvProblem& p);

// How many values the planes of a full cache tile hold.
std::int64_t gathered_values(const BlockShape& shape);

// The format and the vectors of a packed block. One of width 1 need not store a whole chunk, as its
// lanes are all alike.
constexpr VectorFormat stored_format(VectorFormat format, const BlockShape& shape) {
  return shape.width == 1 ? format.for_one_channel() : format;
}
constexpr std::int32_t stored_vectors(const BlockShape& shape) {
  return shape.width == 1 ? 1 : kChunkVectors;
}

// The distance in the input between pixels that are neighbours in a plane.
PLUMB_ALWAYS_INLINE constexpr std::int64_t source_stride(const ConvParams& p,
                                                         const BlockShape& shape) {
  return std::int64_t{shape.x.input_spacing} * p.input.column;
}

}  // namespace plumb::flat
