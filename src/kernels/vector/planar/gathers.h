// The planar method's three ways to transpose the runs of a group into its vector of each plane.
// packer.h explains the method.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/planar/packer.h"

namespace plumb::PLUMB_ISA::planar {

using namespace plumb::planar;

// Groups that are evenly spaced, both in the input and in the planes, and have the same padding.
struct Groups {
  const std::byte* from;  // The first run of the first group, which may lie in the padding.
  std::ptrdiff_t from_stride;
  std::byte* to;  // In plane 0.
  std::ptrdiff_t to_stride;
  std::int32_t count;
  Range inside;  // The bytes that are not padding, counted from a group's first run.
};

// The vector at byte `at` of a group.
PLUMB_INLINE U8 load_padded(const std::byte* from, std::int32_t at, Range inside, U8 padding) {
  return load_part(from + at, inside.begin - at, inside.end - at, padding);
}

// Loads a piece of each run, and transposes those. A group with padding is first copied to `edge`.
PLUMB_NOINLINE PLUMB_FLATTEN inline void gather_pieces(const ConvParams& p,
                                                       const MemoryLayout& layout,
                                                       const Groups& groups, std::byte* edge) {
  constexpr int kPieces = kVectorBytes / kPieceBytes;
  const I32 flip = QuadMath::flip(p);
  const std::ptrdiff_t pitch = run_pitch(p);
  const std::ptrdiff_t plane_bytes = layout.plane_bytes;
  const std::int32_t reach = reach_of_pieces(kLanes, p, layout);
  const bool has_padding = groups.inside.begin > 0 || groups.inside.end < reach;
  for (std::ptrdiff_t group = 0; group < groups.count; ++group) {
    const std::byte* from = groups.from + group * groups.from_stride;
    std::byte* to = groups.to + group * groups.to_stride;
    if (PLUMB_UNLIKELY(has_padding)) {
      for (std::int32_t at = 0; at < reach; at += kVectorBytes) {
        store_vector(edge + at, load_padded(from, at, groups.inside, stored_padding(p)));
      }
      from = edge;
    }
    for (std::int32_t left = layout.run_quads; left > 0; left -= kPieceQuads, from += kPieceBytes) {
      // Piece i of vector j is that of run 4 * i + j.
      const std::byte* starts[kPieces];
      PLUMB_UNROLL (i, kPieces) starts[i] = opaque(from + i * kPieceQuads * pitch);
      I32 runs[kPieceQuads];
      PLUMB_UNROLL (j, kPieceQuads) runs[j] = as<I32>(load_segments<kPieces>(starts, j * pitch));
      transpose_each_16(runs);
      PLUMB_UNROLL (quad, kPieceQuads) {
        if (quad > 0 && quad >= left) break;
        store_vector(to, runs[quad] ^ flip);
        to += plane_bytes;
      }
    }
  }
}

// For runs that are a piece apart, so that one load has a piece of four of them.
PLUMB_NOINLINE PLUMB_FLATTEN inline void gather_adjacent(const ConvParams& p,
                                                         const MemoryLayout& layout,
                                                         const Groups& groups) {
  const I32 flip = QuadMath::flip(p);
  const U8 padding = stored_padding(p);
  const std::ptrdiff_t plane_bytes = layout.plane_bytes;
  for (std::int32_t first = 0; first < layout.run_quads; first += kPieceQuads) {
    for (Groups rest = groups; rest.count > 0; --rest.count) {
      I32 runs[kPieceQuads];
      PLUMB_UNROLL (j, kPieceQuads) {
        const std::int32_t at = first * kQuadBytes + j * kVectorBytes;
        runs[j] = as<I32>(load_padded(rest.from, at, rest.inside, padding)) ^ flip;
      }
      transpose_each_16(runs);
      PLUMB_UNROLL (quad, kPieceQuads) {
        store_vector(rest.to + (first + quad) * plane_bytes, from_pack_order(as<U8>(runs[quad])));
      }
      rest.from += rest.from_stride;
      rest.to += rest.to_stride;
    }
  }
}

// For groups whose runs all lie in two vectors, from which one permutation picks each quad. It
// picks pairs of bytes. So if runs start at odd bytes too, the second vector is the first again,
// one byte later.
PLUMB_NOINLINE PLUMB_FLATTEN inline void gather_compact(const ConvParams& p,
                                                        const MemoryLayout& layout,
                                                        const Groups& groups) {
  const I32 flip = QuadMath::flip(p);
  const U8 padding = stored_padding(p);
  const std::int32_t second = run_pitch(p) % 2 == 0 ? kVectorBytes : 1;
  const I32 starts = multiply_small(kLaneNumbers, splat<I32>(run_pitch(p)));
  const I32 first_pairs = (starts >> 1) + (starts & 1) * (kVectorBytes / 2);
  const I32 first_picks = first_pairs | (first_pairs + 1) << 16;
  const std::ptrdiff_t plane_bytes = layout.plane_bytes;
  const std::ptrdiff_t all_planes = layout.run_quads * plane_bytes;
  for (Groups rest = groups; rest.count > 0; --rest.count) {
    const I32 low = as<I32>(load_padded(rest.from, 0, rest.inside, padding)) ^ flip;
    const I32 high = as<I32>(load_padded(rest.from, second, rest.inside, padding)) ^ flip;
    I32 picks = first_picks;
    std::ptrdiff_t plane = 0;
    do {
      store_vector(rest.to + plane, pick_shorts(low, high, picks));
      picks += 0x20002;
      plane += plane_bytes;
    } while (plane != all_planes);
    rest.from += rest.from_stride;
    rest.to += rest.to_stride;
  }
}

}  // namespace plumb::PLUMB_ISA::planar
