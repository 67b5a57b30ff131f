#include "tasks/drawing/sheet.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plumb::tasks {
namespace {

// These were chosen by looking at drawings. Text grows with the picture, so that it is as large on
// a screen whatever the camera was.
constexpr int kMinLongSide = 200;
constexpr int kMinTextSize = 11;
constexpr double kTextSizesPerSide = 42;

}  // namespace

Outcome<Sheet> Sheet::over(const Picture& picture) {
  const int long_side = std::max(picture.width, picture.height);
  const int zoom = (kMinLongSide + long_side - 1) / long_side;
  Picture canvas = with_channels(picture, 3);
  if (zoom > 1) canvas = resized(canvas, picture.width * zoom, picture.height * zoom);
  const double side = std::sqrt(static_cast<double>(canvas.width) * canvas.height);
  const int size = std::max(static_cast<int>(side / kTextSizesPerSide), kMinTextSize);
  PLUMB_TRY_VALUE(font, Font::open(size));
  return Sheet{.canvas = std::move(canvas),
               .font = font,
               .zoom = zoom,
               .line_height = size * 3 / 2,
               .padding = size / 3,
               .stroke = std::max(size / 6, 2)};
}

std::string Sheet::name_of(const std::string& label, std::size_t index) {
  return font.has_all_of(label) ? display_name(label, index) : concat(index, ": ", label);
}

}  // namespace plumb::tasks
