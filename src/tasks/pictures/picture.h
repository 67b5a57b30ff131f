// Pictures in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace plumb::tasks {

// Rows from the top. The channels are grey; grey and alpha; RGB; or RGB and alpha.
struct Picture {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> pixels = {};

  static Picture blank(int width, int height, int channels);

  [[nodiscard]] bool has_alpha() const { return channels % 2 == 0; }
  [[nodiscard]] std::size_t offset(int x, int y) const {
    return (static_cast<std::size_t>(y) * width + x) * channels;
  }
};

// Red, green, blue and alpha for each index.
using Palette = std::array<std::array<std::uint8_t, 4>, 256>;

// Looks up each pixel of `indices`, which has one channel. `channels` is 3 or 4.
Picture with_palette(const Picture& indices, const Palette& palette, int channels);

// Whether the picture has one colour, and alpha that varies. Dropping its alpha would blank it.
bool is_drawn_in_alpha(const Picture& picture);

// `channels` is 1, 3 or 4. Alpha is dropped, not blended, and grey is ITU-R BT.601's luma.
Picture with_channels(const Picture& picture, int channels);

// Undoes an orientation, which is from 1 to 8; see orientation.h.
Picture upright(Picture picture, int orientation);

// Bilinear, with the filter widened when shrinking so that every pixel counts. It rounds as Pillow
// does, because that is how most training sets were resized.
Picture resized(const Picture& picture, int width, int height);

}  // namespace plumb::tasks
