#include "tasks/predictions/prediction.h"

#include <algorithm>

#include "tasks/drawing/drawing.h"
#include "tasks/pictures/picture_file.h"

namespace plumb::tasks {

bool Prediction::has_heard_classes() const {
  const auto has_classes = [](const HeardWindow& window) { return !window.top.empty(); };
  return windows && std::ranges::any_of(*windows, has_classes);
}

Outcome<std::vector<std::byte>> draw_as_png(const Prediction& prediction) {
  if (!prediction.picture) return refusal("there is no picture to draw on: the input is not one");
  if (!prediction.detections && !prediction.mask) {
    return refusal(
        "there is nothing to draw: the model does not say that it gives boxes or a mask");
  }
  PLUMB_TRY_VALUE(drawn, prediction.detections
                             ? draw_detections(*prediction.picture, *prediction.detections)
                             : draw_mask(*prediction.picture, *prediction.mask));
  return encode_png(drawn);
}

}  // namespace plumb::tasks
