#include "tasks/pictures/picture.h"

#include <algorithm>
#include <cmath>

namespace plumb::tasks {
namespace {

std::uint8_t luma(const std::uint8_t* rgb) {
  return static_cast<std::uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >>
                                   16);
}

constexpr int kWeightBits = 22;  // Leaves room in 32 bits for a pixel and the rounding.

// The source pixels that make one resized pixel, along one axis.
struct Footprint {
  int first = 0;
  std::vector<std::int32_t> weights = {};
};

Footprint footprint_of(int position, int from_size, int to_size) {
  const double step = static_cast<double>(from_size) / to_size;
  const double radius = std::max(step, 1.0);
  const double centre = (position + 0.5) * step;
  const int first = std::max(static_cast<int>(std::lround(centre - radius)), 0);
  const int end = std::min(static_cast<int>(std::lround(centre + radius)), from_size);
  const auto tent = [&](int x) { return std::max(1 - std::abs(x - centre + 0.5) / radius, 0.0); };
  double total = 0;
  for (int x = first; x < end; ++x) total += tent(x);
  Footprint footprint = {first};
  for (int x = first; x < end; ++x) {
    footprint.weights.push_back(
        static_cast<std::int32_t>(std::lround(std::ldexp(tent(x) / total, kWeightBits))));
  }
  return footprint;
}

// Resizes the rows to `width` and makes them columns, so that two calls resize both axes.
Picture resized_and_transposed(const Picture& from, int width) {
  std::vector<Footprint> footprints(width);
  for (int x = 0; x < width; ++x) footprints[x] = footprint_of(x, from.width, width);
  Picture to = Picture::blank(from.height, width, from.channels);
  for (int y = 0; y < from.height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int channel = 0; channel < from.channels; ++channel) {
        std::size_t at = from.offset(footprints[x].first, y) + channel;
        std::int32_t sum = 1 << (kWeightBits - 1);
        for (const std::int32_t weight : footprints[x].weights) {
          sum += weight * from.pixels[at];
          at += from.channels;
        }
        to.pixels[to.offset(y, x) + channel] = std::min(sum >> kWeightBits, 255);
      }
    }
  }
  return to;
}

}  // namespace

Picture Picture::blank(int width, int height, int channels) {
  Picture picture = {width, height, channels};
  picture.pixels.resize(picture.offset(0, height));
  return picture;
}

Picture with_palette(const Picture& indices, const Palette& palette, int channels) {
  Picture picture = Picture::blank(indices.width, indices.height, channels);
  std::uint8_t* to = picture.pixels.data();
  for (const std::uint8_t index : indices.pixels)
    to = std::copy_n(palette[index].data(), channels, to);
  return picture;
}

bool is_drawn_in_alpha(const Picture& picture) {
  if (!picture.has_alpha()) return false;
  const int alpha = picture.channels - 1;
  const std::uint8_t* first = picture.pixels.data();
  bool alpha_varies = false;
  for (std::size_t at = 0; at < picture.pixels.size(); at += picture.channels) {
    if (!std::equal(first, first + alpha, first + at)) return false;
    alpha_varies |= first[at + alpha] != first[alpha];
  }
  return alpha_varies;
}

Picture with_channels(const Picture& picture, int channels) {
  if (picture.channels == channels) return picture;
  const bool coloured = picture.channels >= 3;
  Picture converted = Picture::blank(picture.width, picture.height, channels);
  std::uint8_t* to = converted.pixels.data();
  for (std::size_t at = 0; at < picture.pixels.size(); at += picture.channels) {
    const std::uint8_t* from = &picture.pixels[at];
    if (channels == 1) {
      *to++ = coloured ? luma(from) : from[0];
      continue;
    }
    for (int channel = 0; channel < 3; ++channel) *to++ = from[coloured ? channel : 0];
    if (channels == 4) *to++ = picture.has_alpha() ? from[picture.channels - 1] : 255;
  }
  return converted;
}

Picture upright(Picture picture, int orientation) {
  if (orientation == 1) return picture;
  // How the stored picture's own axes must change.
  const bool swap_axes = orientation >= 5;
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture turned = swap_axes ? Picture::blank(picture.height, picture.width, picture.channels)
                             : Picture::blank(picture.width, picture.height, picture.channels);
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const std::size_t from = picture.offset(mirror_x ? picture.width - 1 - x : x,
                                              mirror_y ? picture.height - 1 - y : y);
      std::copy_n(&picture.pixels[from], picture.channels,
                  &turned.pixels[swap_axes ? turned.offset(y, x) : turned.offset(x, y)]);
    }
  }
  return turned;
}

Picture resized(const Picture& picture, int width, int height) {
  return resized_and_transposed(resized_and_transposed(picture, width), height);
}

}  // namespace plumb::tasks
