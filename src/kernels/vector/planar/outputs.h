// Transposes the planar method's results back into pixels, and stores them. See packer.h.
#pragma once

#include "kernels/vector/common/float_requantizer.h"
#include "kernels/vector/planar/packer.h"

namespace plumb::PLUMB_ISA::planar {

using namespace plumb::planar;

// The results of a group are a vector for each block of a piece, in which lane i has that block's
// four outputs for pixel i. One group follows another.
inline constexpr std::ptrdiff_t kGroupResultBytes = kPieceBlocks * kVectorBytes;

// Narrows the rescaled sums of a block's channels, so that each lane has the four of its pixel.
template <Rescaling kRescaling>
PLUMB_INLINE U8 narrow_block(const I32 (&values)[kBlockChannels], const Requantizer& requantizer) {
  if constexpr (Requantizer::is_lean(kRescaling)) {
    return shuffle_each_16(requantizer.to_stored(pack_low_halves_in_pairs(values)),
                           Bytes16{0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15});
  } else {
    return shuffle_each_16(requantizer.pack<kRescaling>(values),
                           Bytes16{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15});
  }
}

// Stores a group whose pixels are adjacent, and have just kBlocks blocks.
template <int kBlocks>
PLUMB_INLINE void store_dense_group(const std::byte* results, std::byte* to) {
  I32 vectors[kBlocks];
  PLUMB_UNROLL (i, kBlocks) vectors[i] = load_vector<I32>(results + i * kVectorBytes);
  if constexpr (kBlocks == kPieceBlocks) {
    PLUMB_UNROLL (i, kBlocks) vectors[i] = as<I32>(to_pack_order(as<U8>(vectors[i])));
    transpose_each_16(vectors);
  } else if constexpr (kBlocks == 2) {
    const I32 first = zip<0>(vectors[0], vectors[1]);
    vectors[1] = zip<1>(vectors[0], vectors[1]);
    vectors[0] = first;
  }
  PLUMB_UNROLL (i, kBlocks) store_vector(to + i * kVectorBytes, vectors[i]);
}

// Calls store_piece(address, piece) for each pixel of a group.
template <class StorePiece>
PLUMB_INLINE void store_group(const std::byte* results, std::byte* to, std::ptrdiff_t stride,
                              const StorePiece& store_piece) {
  I32 vectors[kPieceBlocks];
  PLUMB_UNROLL (i, kPieceBlocks) vectors[i] = load_vector<I32>(results + i * kVectorBytes);
  transpose_each_16(vectors);
  PLUMB_UNROLL (pixel, kLanes) {
    store_piece(to, extract<kPieceBytes>(as<U8>(vectors[pixel % 4]), pixel / 4));
    to = opaque(to + stride);
  }
}

// Stores `channels` of each pixel, which are at most a piece. Pixels are `stride` apart.
PLUMB_NOINLINE PLUMB_FLATTEN inline void store_results(const std::byte* results,
                                                       std::int32_t pixels, std::int32_t channels,
                                                       std::byte* to, std::ptrdiff_t stride) {
  const auto for_whole_groups = [&](const auto& visit) {
    for (; pixels >= kLanes;
         pixels -= kLanes, results += kGroupResultBytes, to += kLanes * stride) {
      visit();
    }
  };
  const auto store_whole = [](std::byte* pixel, auto piece) { store_part(pixel, piece); };
  const auto store_partial = [channels](std::byte* pixel, auto piece) {
    store_first(pixel, piece, channels);
  };
  const std::int32_t dense_channels = stride == channels ? channels : 0;
  if (dense_channels == kBlockChannels) {
    for_whole_groups([&] { store_dense_group<1>(results, to); });
  } else if (dense_channels == 2 * kBlockChannels) {
    for_whole_groups([&] { store_dense_group<2>(results, to); });
  } else if (dense_channels == kPieceBytes) {
    for_whole_groups([&] { store_dense_group<kPieceBlocks>(results, to); });
  } else if (channels == kPieceBytes) {
    for_whole_groups([&] { store_group(results, to, stride, store_whole); });
  } else {
    for_whole_groups([&] { store_group(results, to, stride, store_partial); });
  }
  if (pixels == 0) return;
  std::byte last[kLanes * kPieceBytes];
  store_dense_group<kPieceBlocks>(results, last);
  for (std::ptrdiff_t i = 0; i < pixels; ++i) {
    store_partial(to + i * stride, load_vector<Bytes16>(last + i * kPieceBytes));
  }
}

}  // namespace plumb::PLUMB_ISA::planar
