#include "tasks/drawing/canvas.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace plumb::tasks {

Colour colour_number(std::size_t number) {
  // Each hue is the golden angle on from the last, which never comes back to an earlier one.
  constexpr double kGoldenAngle = 2 * std::numbers::pi * (2 - std::numbers::phi);
  constexpr double kFirstHue = 0.8;  // An amber.
  constexpr double kMean = 180;
  constexpr double kSwing = 120;
  const double hue = kFirstHue + static_cast<double>(number) * kGoldenAngle;
  Colour colour = {};
  for (int channel = 0; channel < 3; ++channel) {
    const double level = kMean + kSwing * std::cos(hue - channel * 2 * std::numbers::pi / 3);
    colour[channel] = static_cast<std::uint8_t>(std::min(level, 255.0));
  }
  return colour;
}

void paint_pixel(Picture& canvas, int x, int y, Colour colour, double opacity) {
  if (x < 0 || y < 0 || x >= canvas.width || y >= canvas.height) return;
  std::uint8_t* pixel = &canvas.pixels[canvas.offset(x, y)];
  for (int channel = 0; channel < 3; ++channel) {
    pixel[channel] += static_cast<int>((colour[channel] - pixel[channel]) * opacity);
  }
}

void paint_box(Picture& canvas, const Box& box, Colour colour, double opacity) {
  const auto edge = [](double place, int size) {
    return static_cast<int>(std::lround(std::clamp<double>(place, 0, size)));
  };
  const int left = edge(box.left, canvas.width);
  const int right = edge(box.right, canvas.width);
  const int bottom = edge(box.bottom, canvas.height);
  for (int y = edge(box.top, canvas.height); y < bottom; ++y) {
    for (int x = left; x < right; ++x) paint_pixel(canvas, x, y, colour, opacity);
  }
}

void paint_outline(Picture& canvas, const Box& box, double thickness, Colour colour) {
  const auto& [left, top, right, bottom] = box;
  paint_box(canvas, {left, top, right, top + thickness}, colour);
  paint_box(canvas, {left, bottom - thickness, right, bottom}, colour);
  paint_box(canvas, {left, top, left + thickness, bottom}, colour);
  paint_box(canvas, {right - thickness, top, right, bottom}, colour);
}

}  // namespace plumb::tasks
