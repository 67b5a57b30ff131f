// Pictures in memory.
#pragma once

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

// `channels` is 1, 3 or 4. Alpha is dropped, not blended, and grey is ITU-R BT.601's luma.
Picture with_channels(Picture picture, int channels);

// Undoes an Exif orientation, which is from 1 to 8.
Picture upright(Picture picture, int orientation);

// Bilinear, with the filter widened when shrinking so that every pixel counts. It rounds as Pillow
// does, because that is how most training sets were resized.
Picture resized(const Picture& picture, int width, int height);

}  // namespace plumb::tasks
