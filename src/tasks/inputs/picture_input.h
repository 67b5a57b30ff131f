// Turns pictures into a model's input.
#pragma once

#include <string>
#include <vector>

#include "tasks/inputs/input_value.h"
#include "tasks/inputs/pixel_values.h"
#include "tasks/pictures/picture.h"

namespace plumb::tasks {

// How an input's shape holds pictures.
struct PictureLayout {
  int batch = 1;
  int height = 0;
  int width = 0;
  int channels = 0;
  bool planar = false;  // Channels come first.
};

Outcome<PictureLayout> picture_layout(const Shape& shape);

// All that depends on the model and the options but not on the picture.
class PictureInput {
 public:
  // For the input at `position`.
  static Outcome<PictureInput> create(const DescribedModel& model, std::size_t position,
                                      const Preprocessing& preprocessing);

  // Decodes the file, turns it upright, and gives it the input's channels, size and type.
  [[nodiscard]] Outcome<InputValue> convert(ConstBuffer file) const;

  // The last steps of `convert`, which are the same for every picture.
  [[nodiscard]] const std::vector<std::string>& common_steps() const { return common_steps_; }

 private:
  [[nodiscard]] runtime::Bytes look_up(const Picture& picture) const;

  PictureLayout layout_;
  bool bgr_ = false;
  std::vector<runtime::Bytes> tables_;  // As in PixelValues.
  std::vector<std::string> common_steps_;
};

}  // namespace plumb::tasks
