// The planar method, for 8-bit layers with few channels and many pixels, on AVX-512 with VNNI: a
// network's first layer, and the narrow pointwise layers after it. common/method.h has the terms
// that all methods share.
//
// The gemm method gives each lane a channel. With 8 channels that leaves lanes empty, and with 16
// it loads as often as it multiplies. This method gives each lane a *pixel*, so its vectors are
// full whatever the channels. It is the weights that are the same in every lane.
//
// For that, the inputs of a cache tile are transposed. A window is a *run* of adjacent bytes for
// each row of the filter, and a run is cut into *quads* of four bytes, which one step multiplies.
// Each input row is staged once, with a *plane* for each quad. A plane has that quad of the run
// under every output column. With 3 channels, 3 taps and a stride of 2:
//
//   input row   r0 g0 b0 r1 g1 b1 r2 g2 b2 r3 g3 b3 r4 g4 b4 r5 ...
//
//   plane 0     r0 g0 b0 r1 | r2 g2 b2 r3 | ...
//   plane 1     g1 b1 r2 g2 | g3 b3 r4 g4 | ...
//   plane 2     b2  .  .  . | b4  .  .  . | ...       the dots meet weights of zero
//
// A plane's rows follow each other, and a stride deals them out to a set of planes for each
// *phase*. So a cache tile is one flat array of pixels, and each step finds the operands of
// adjacent pixels side by side, at an offset that is the same for all of them.
//
// A block is four channels, whose outputs fill a lane again. A *group* is a vector of pixels, and a
// microtile is one block for a few groups. The results of up to four blocks are kept in scratch,
// and then transposed back and stored together.
//
// The kernel's own parameters are a MemoryLayout, and the offset in the planes of each row of the
// filter. A packed block is that of common/format.h, for a vector of four lanes. Scratch, from its
// first cache line:
//
//   +-----------------------+-------------------------+- -+-------------+---------+
//   | a copy of the inputs  | plane 0 | plane 1 | ... |   | zero-point  | results |
//   | of a padded group     | of phase 0              |   | corrections |         |
//   +-----------------------+-------------------------+- -+-------------+---------+
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/method.h"

namespace plumb::planar {

bool accepts(VectorFormat format, const ConvProblem& problem);
KernelNeeds needs(VectorFormat format, const ConvProblem& problem);
void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data);
void write_params(VectorFormat format, const ConvProblem& problem, std::byte* params);

inline constexpr Method kMethod = {accepts, needs, pack, {}, write_params};

inline constexpr std::int32_t kQuadBytes = 4;
inline constexpr std::int32_t kBlockChannels = 4;
// x86 shuffles within each 16 bytes, so runs are loaded and outputs stored in pieces of that size.
inline constexpr std::int32_t kPieceBytes = 16;
inline constexpr std::int32_t kPieceQuads = kPieceBytes / kQuadBytes;
inline constexpr std::int32_t kPieceBlocks = kPieceBytes / kBlockChannels;

constexpr VectorFormat packed_format(VectorFormat format) {
  format.vector_bytes = kBlockChannels * format.lane_bytes();
  return format;
}

// A full microtile has so many groups, and a small one half as many.
inline constexpr std::int32_t kMicrotileGroups = 4;

// Which of the functions of gathers.h stages a group.
enum class Gather : std::int32_t { pieces, adjacent, compact };

struct MemoryLayout {
  std::int32_t joins_rows;  // 1 if adjacent rows are taken as one long row.
  std::int32_t tile_size;   // The pixels of a full cache tile if they are, and otherwise its rows.
  std::int32_t phases;
  std::int32_t run_quads;
  Gather gather;
  std::uint32_t last_quad_ones;  // A byte of 1 for each of its bytes that is in the run.
  std::int32_t weight_offset;    // See common/format.h.
  std::int32_t block_bytes;
  std::int32_t edge_bytes;
  std::int32_t plane_bytes;
  std::int32_t corrections_bytes;
};

// How far apart the runs of adjacent outputs start.
PLUMB_ALWAYS_INLINE constexpr std::int32_t run_pitch(const ConvParams& p) {
  return p.x.stride * p.input.column;
}

// How many bytes a group's runs span, if each is loaded in whole pieces.
PLUMB_ALWAYS_INLINE constexpr std::int32_t reach_of_pieces(std::int32_t lanes, const ConvParams& p,
                                                           const MemoryLayout& layout) {
  return (lanes - 1) * run_pitch(p) + round_up(layout.run_quads * kQuadBytes, kPieceBytes);
}

}  // namespace plumb::planar
