// What a model made of one input, in the terms of its task.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/values.h"
#include "tasks/masks/segmenter.h"
#include "tasks/objects/box.h"
#include "tasks/pictures/picture.h"

namespace plumb::tasks {

// What was heard in a window of a recording.
struct HeardWindow {
  double start_seconds = 0;
  double end_seconds = 0;
  std::vector<ScoredClass> top = {};  // Best first. Empty if no output holds classes.
};

struct Prediction {
  // All of the model's outputs. Those for a recording have a new first axis, for its windows.
  std::vector<TensorInfo> tensors = {};
  std::vector<runtime::Bytes> outputs = {};

  // At most one of these is set. None is if the model does not say what its outputs mean.
  std::optional<std::vector<std::vector<ScoredClass>>> top = {};  // For each item of the batch.
  std::optional<std::vector<Detection>> detections = {};          // Best first.
  std::optional<Mask> mask = {};
  std::optional<std::vector<HeardWindow>> windows = {};
  std::vector<std::string> notes = {};  // How the outputs were read, for people.

  std::shared_ptr<const Picture> picture = {};  // Null unless the input was one.
  // Boxes are in the pixels of a picture of this size: the upright picture, or else the input.
  int width = 1;
  int height = 1;

  [[nodiscard]] bool has_heard_classes() const;
};

// A PNG file of the detections or the mask, over the picture.
Outcome<std::vector<std::byte>> draw_as_png(const Prediction& prediction);

}  // namespace plumb::tasks
