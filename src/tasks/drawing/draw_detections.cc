// Each object gets an outline in the colour of its class, and a tag with its label and score.
#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tasks/drawing/drawing.h"
#include "tasks/drawing/sheet.h"

namespace plumb::tasks {
namespace {

// More would hide the picture, and placing each takes a look at all the others.
constexpr std::size_t kMaxTags = 100;
// In heights of a line. It leaves room for about forty letters.
constexpr int kMaxLabelWidth = 16;

struct Tag {
  Box place = {};
  Colour colour = {};
  std::string label = {};
  std::string score = {};
  int label_width = 0;
};

// Of the places at the corners of `box`, the first that is in the picture and that covers the
// smallest part of the earlier tags.
Box place_tag(const Box& box, double width, double height, const Box& bounds,
              std::span<const Tag> earlier) {
  std::vector<Box> places;
  for (const double top : {box.top - height, box.top, box.bottom - height, box.bottom}) {
    for (const double left : {box.left, box.right - width}) {
      const double x = std::max(std::min(left, bounds.right - width), 0.0);
      const double y = std::max(std::min(top, bounds.bottom - height), 0.0);
      places.push_back({x, y, x + width, y + height});
    }
  }
  return std::ranges::min(places, {}, [&](const Box& place) {
    double covered = 0;
    for (const Tag& tag : earlier) covered += place.within(tag.place).area();
    return covered;
  });
}

Tag make_tag(Sheet& sheet, const Detection& object, const Box& box, Colour colour,
             std::span<const Tag> earlier) {
  Tag tag = {.colour = colour,
             .label = sheet.name_of(object.label, object.index),
             .score = object.score >= 0 && object.score <= 1
                          ? concat(" ", fixed(100 * object.score, 0), "%")
                          : concat(" ", object.score)};
  const int rest = sheet.font.width_of(tag.score, sheet.canvas.width) + 2 * sheet.padding;
  tag.label_width = sheet.font.width_of(
      tag.label, std::min(sheet.canvas.width - rest, kMaxLabelWidth * sheet.line_height));
  tag.place = place_tag(box, tag.label_width + rest, sheet.line_height, sheet.bounds(), earlier);
  return tag;
}

void paint_tag(Sheet& sheet, const Tag& tag) {
  const int x = static_cast<int>(tag.place.left) + sheet.padding;
  const int y = static_cast<int>(tag.place.top) + sheet.line_height / 2;
  paint_box(sheet.canvas, tag.place, tag.colour);
  sheet.font.paint(sheet.canvas, tag.label, tag.label_width, x, y, kBlack);
  sheet.font.paint(sheet.canvas, tag.score, sheet.canvas.width, x + tag.label_width, y, kBlack);
}

}  // namespace

Outcome<Picture> draw_detections(const Picture& picture, std::span<const Detection> detections) {
  PLUMB_TRY_VALUE(sheet, Sheet::over(picture));
  std::map<std::size_t, Colour> colours;
  for (const Detection& object : detections) {
    colours.try_emplace(object.index, colour_number(colours.size()));
  }
  const auto box_of = [&](const Detection& object) {
    const Box box = object.box.scaled(sheet.zoom, sheet.zoom);
    return Box{std::round(box.left), std::round(box.top), std::round(box.right),
               std::round(box.bottom)};
  };
  std::vector<Tag> tags;
  for (const Detection& object : detections.first(std::min(detections.size(), kMaxTags))) {
    tags.push_back(make_tag(sheet, object, box_of(object), colours[object.index], tags));
  }
  // The best come last, so that they lie on top.
  for (auto object = detections.rbegin(); object != detections.rend(); ++object) {
    paint_outline(sheet.canvas, box_of(*object), sheet.stroke, colours[object->index]);
  }
  for (auto tag = tags.rbegin(); tag != tags.rend(); ++tag) paint_tag(sheet, *tag);
  return std::move(sheet.canvas);
}

}  // namespace plumb::tasks
