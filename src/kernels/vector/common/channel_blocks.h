// Cuts a depthwise layer's channels into blocks of one width, with no partial block.
//
// If the channels do not fill the last block, it starts early, and computes some channels a second
// time. That costs less than loops for partial vectors. For 20 channels and a width of 8:
//
//   block 0   0 . . . . . . 7
//   block 1                   8 . . . . . . 15
//   block 2                          12 . . . . . . 19
//
// Two threads must never write the same bytes. So a Tile counts blocks in *units* of a few, and the
// last unit also takes the block that overlaps.
#pragma once

#include <cstdint>

#include "core/compiler.h"
#include "core/window.h"

namespace plumb::inline vector {

struct ChannelBlocks {
  std::int32_t channels;  // At least `width`.
  std::int32_t width;
  std::int32_t unit_blocks;

  [[nodiscard]] constexpr std::int32_t count() const { return divide_up(channels, width); }
  [[nodiscard]] constexpr std::int32_t units() const {
    return divide_up(channels / width, unit_blocks);
  }

  // The channels of some units. Their blocks would start at each multiple of `width` in the range,
  [[nodiscard]] PLUMB_ALWAYS_INLINE constexpr Range channels_of(Range some_units) const {
    const std::int32_t end = some_units.end * unit_blocks * width;
    return {some_units.begin * unit_blocks * width, end > channels - width ? channels : end};
  }
  // and this is where such a block really starts.
  [[nodiscard]] PLUMB_ALWAYS_INLINE constexpr std::int32_t start(std::int32_t multiple) const {
    return multiple < channels - width ? multiple : channels - width;
  }
};

}  // namespace plumb::inline vector
