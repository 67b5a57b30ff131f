// What every drawing starts from: a copy of the picture, and text of a size that suits it.
#pragma once

#include <cstddef>
#include <string>

#include "tasks/drawing/font.h"

namespace plumb::tasks {

struct Sheet {
  Picture canvas;
  Font font;
  int zoom = 1;  // How many of the canvas's pixels lie along one of the picture's.
  // Lengths in the canvas's pixels.
  int line_height = 0;
  int padding = 0;
  int stroke = 0;

  static Outcome<Sheet> over(const Picture& picture);

  // What to call a class. If no font has some of its label, its number comes first.
  [[nodiscard]] std::string name_of(const std::string& label, std::size_t index);

  [[nodiscard]] Box bounds() const {
    return {0, 0, static_cast<double>(canvas.width), static_cast<double>(canvas.height)};
  }
};

}  // namespace plumb::tasks
