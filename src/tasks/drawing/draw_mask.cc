// Each class but the background is tinted and outlined, and a legend in a corner names them.
#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tasks/drawing/drawing.h"
#include "tasks/drawing/sheet.h"

namespace plumb::tasks {
namespace {

constexpr double kTintOpacity = 0.45;
constexpr double kLegendOpacity = 0.72;
// The legend takes at most this share of the picture's width, and of its height.
constexpr double kMaxLegendShare = 0.75;

// By class. The background has none.
using Colours = std::unordered_map<std::size_t, Colour>;

Colours choose_colours(const Mask& mask) {
  Colours colours;
  for (const Segment& segment : mask.segments) {
    const bool is_plain = segment.label.empty() ? segment.index == 0 : is_background(segment.label);
    if (!is_plain) colours.emplace(segment.index, colour_number(colours.size()));
  }
  return colours;
}

// The two pixels of the mask that are nearest to one of the canvas along an axis, and the weight of
// the second.
struct Neighbours {
  int first = 0;
  int second = 0;
  double weight = 0;
};

Neighbours neighbours_of(int position, int canvas_size, int mask_size) {
  const double place =
      std::clamp((position + 0.5) * mask_size / canvas_size - 0.5, 0.0, mask_size - 1.0);
  const int first = static_cast<int>(place);
  return {first, std::min(first + 1, mask_size - 1), place - first};
}

// The class with the most weight among the four nearest pixels of the mask. This gives an enlarged
// mask slanted edges, where the nearest pixel alone would give steps.
std::int32_t class_between(const Mask& mask, const Neighbours& x, const Neighbours& y) {
  const auto at = [&](int row, int column) {
    return mask.classes[static_cast<std::size_t>(row) * mask.width + column];
  };
  const std::array classes = {at(y.first, x.first), at(y.first, x.second), at(y.second, x.first),
                              at(y.second, x.second)};
  if (std::ranges::count(classes, classes[0]) == 4) return classes[0];
  const std::array weights = {(1 - y.weight) * (1 - x.weight), (1 - y.weight) * x.weight,
                              y.weight * (1 - x.weight), y.weight * x.weight};
  return std::ranges::max(classes, {}, [&](std::int32_t candidate) {
    double total = 0;
    for (std::size_t i = 0; i < classes.size(); ++i)
      total += classes[i] == candidate ? weights[i] : 0;
    return total;
  });
}

// The mask's classes for each pixel of the canvas.
class EnlargedMask {
 public:
  EnlargedMask(const Mask& mask, const Picture& canvas)
      : width_(canvas.width), height_(canvas.height) {
    std::vector<Neighbours> columns(width_);
    for (int x = 0; x < width_; ++x) columns[x] = neighbours_of(x, width_, mask.width);
    classes_.reserve(columns.size() * height_);
    for (int y = 0; y < height_; ++y) {
      const Neighbours row = neighbours_of(y, height_, mask.height);
      for (const Neighbours& column : columns) classes_.push_back(class_between(mask, column, row));
    }
  }

  // A place outside the canvas has the class of the nearest pixel.
  [[nodiscard]] std::int32_t at(int x, int y) const {
    return classes_[static_cast<std::size_t>(std::clamp(y, 0, height_ - 1)) * width_ +
                    std::clamp(x, 0, width_ - 1)];
  }

 private:
  int width_;
  int height_;
  std::vector<std::int32_t> classes_;
};

void paint_segments(Sheet& sheet, const EnlargedMask& mask, const Colours& colours) {
  const int reach = std::max(sheet.stroke / 2, 1);
  for (int y = 0; y < sheet.canvas.height; ++y) {
    for (int x = 0; x < sheet.canvas.width; ++x) {
      const std::int32_t own = mask.at(x, y);
      const auto colour = colours.find(own);
      if (colour == colours.end()) continue;
      const bool is_edge = mask.at(x - reach, y) != own || mask.at(x + reach, y) != own ||
                           mask.at(x, y - reach) != own || mask.at(x, y + reach) != own;
      paint_pixel(sheet.canvas, x, y, colour->second, is_edge ? 1 : kTintOpacity);
    }
  }
}

struct LegendLine {
  std::optional<Colour> colour = {};
  std::string label = {};
  std::string share = {};
};

// The smallest segments share the last line if there is no room for all.
std::vector<LegendLine> legend_lines(Sheet& sheet, const Mask& mask, const Colours& colours,
                                     std::size_t room) {
  std::vector<LegendLine> lines;
  const std::size_t named = mask.segments.size() <= room ? mask.segments.size() : room - 1;
  double rest = 1;
  for (const Segment& segment : std::span(mask.segments).first(named)) {
    lines.push_back({{}, sheet.name_of(segment.label, segment.index), percent(segment.share, 1)});
    if (colours.contains(segment.index)) lines.back().colour = colours.at(segment.index);
    rest -= segment.share;
  }
  if (named < mask.segments.size()) {
    lines.push_back({{}, concat(mask.segments.size() - named, " more"), percent(rest, 1)});
  }
  return lines;
}

// The first corner in which the legend hides the fewest tinted pixels.
Box place_legend(const Sheet& sheet, int width, int height, const EnlargedMask& mask,
                 const Colours& colours) {
  const int margin = sheet.padding;
  std::vector<std::pair<int, int>> corners;
  for (const int top : {margin, sheet.canvas.height - margin - height}) {
    for (const int left : {margin, sheet.canvas.width - margin - width}) {
      corners.emplace_back(std::max(left, 0), std::max(top, 0));
    }
  }
  const auto [left, top] = std::ranges::min(corners, {}, [&](const std::pair<int, int>& corner) {
    std::size_t hidden = 0;
    for (int y = 0; y < height; y += margin) {
      for (int x = 0; x < width; x += margin) {
        hidden += colours.count(mask.at(corner.first + x, corner.second + y));
      }
    }
    return hidden;
  });
  return Box{0, 0, static_cast<double>(width), static_cast<double>(height)}.moved(left, top);
}

void paint_legend(Sheet& sheet, const Mask& mask, const EnlargedMask& enlarged,
                  const Colours& colours) {
  const int padding = sheet.padding;
  const int pitch = sheet.line_height;
  const int room = static_cast<int>(kMaxLegendShare * sheet.canvas.height) / pitch;
  const std::vector<LegendLine> lines = legend_lines(sheet, mask, colours, std::max(room, 2));
  const int share_width = sheet.font.width_of("100.0%", sheet.canvas.width);
  const int fixed_width = pitch + share_width + 4 * padding;
  const int max_label_width = static_cast<int>(kMaxLegendShare * sheet.canvas.width) - fixed_width;
  int label_width = 0;
  for (const LegendLine& line : lines) {
    label_width = std::max(label_width, sheet.font.width_of(line.label, max_label_width));
  }
  const int height = static_cast<int>(lines.size()) * pitch + 2 * padding;
  const Box panel = place_legend(sheet, fixed_width + label_width, height, enlarged, colours);
  paint_box(sheet.canvas, panel, kBlack, kLegendOpacity);

  const int left = static_cast<int>(panel.left) + padding;
  const int right = static_cast<int>(panel.right) - 2 * padding;
  const double side = pitch - 2 * padding;
  int top = static_cast<int>(panel.top) + padding;
  for (const LegendLine& line : lines) {
    const Box swatch = Box{0, 0, side, side}.moved(left + padding, top + padding);
    if (line.colour) paint_box(sheet.canvas, swatch, *line.colour);
    paint_outline(sheet.canvas, swatch, sheet.stroke / 2.0, line.colour.value_or(kWhite));
    const int middle = top + pitch / 2;
    sheet.font.paint(sheet.canvas, line.label, label_width, left + pitch, middle, kWhite);
    sheet.font.paint(sheet.canvas, line.share, share_width,
                     right - sheet.font.width_of(line.share, share_width), middle, kWhite);
    top += pitch;
  }
}

}  // namespace

Outcome<Picture> draw_mask(const Picture& picture, const Mask& mask) {
  PLUMB_TRY_VALUE(sheet, Sheet::over(picture));
  const Colours colours = choose_colours(mask);
  const EnlargedMask enlarged(mask, sheet.canvas);
  paint_segments(sheet, enlarged, colours);
  paint_legend(sheet, mask, enlarged, colours);
  return std::move(sheet.canvas);
}

}  // namespace plumb::tasks
