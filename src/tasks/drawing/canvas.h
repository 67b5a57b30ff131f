// Paints on an RGB picture. Whatever lies outside the picture is left out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tasks/objects/box.h"
#include "tasks/pictures/picture.h"

namespace plumb::tasks {

using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour kBlack = {0, 0, 0};
inline constexpr Colour kWhite = {255, 255, 255};

// Light colours, so that black text can be read on each. Those of nearby numbers are far apart.
Colour colour_number(std::size_t number);

// `opacity` is from 0, which changes nothing, to 1.
void paint_pixel(Picture& canvas, int x, int y, Colour colour, double opacity = 1);

// Its edges are rounded to whole pixels.
void paint_box(Picture& canvas, const Box& box, Colour colour, double opacity = 1);

// The lines lie inside the box.
void paint_outline(Picture& canvas, const Box& box, double thickness, Colour colour);

}  // namespace plumb::tasks
