// Draws text in the system's fonts.
//
// Fontconfig finds a font that has each character, FriBidi orders text that runs from right to left
// and joins Arabic letters, and FreeType draws them. A character that no font has becomes a box.
#pragma once

#include <memory>
#include <string_view>

#include "tasks/drawing/canvas.h"
#include "text/text.h"

namespace plumb::tasks {

class Font {
 public:
  // `size` is the height of an em, in pixels.
  static Outcome<Font> open(int size);

  [[nodiscard]] bool has_all_of(std::string_view text);

  // In both, `text` is one line of UTF-8. If it is wider than `max_width`, its end becomes an
  // ellipsis.
  [[nodiscard]] int width_of(std::string_view text, int max_width);
  // The middle of the line is at `y`.
  void paint(Picture& canvas, std::string_view text, int max_width, int x, int y, Colour colour);

 private:
  class Faces;

  std::shared_ptr<Faces> faces_;
};

}  // namespace plumb::tasks
