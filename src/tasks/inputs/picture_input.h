// Turns pictures into a model's input.
#pragma once

#include <string>
#include <vector>

#include "tasks/inputs/input_value.h"
#include "tasks/inputs/preprocessing.h"
#include "tasks/pictures/picture.h"

namespace plumb::tasks {

// All that depends on the model and the options but not on the picture.
class PictureInput {
 public:
  static Outcome<PictureInput> create(const TensorInfo& tensor, const Preprocessing& preprocessing);

  // Decodes the file, turns it upright, and gives it the input's channels, size and type.
  [[nodiscard]] Outcome<InputValue> convert(ConstBuffer file) const;

  // The last steps of `convert`, which are the same for every picture.
  [[nodiscard]] const std::vector<std::string>& common_steps() const { return common_steps_; }

 private:
  struct Layout {
    int batch = 1;
    int height = 0;
    int width = 0;
    int channels = 0;
    bool planar = false;  // Channels come first.
  };

  static Outcome<Layout> layout_of(const Shape& shape);
  void tabulate_bytes(int offset);
  Outcome<> tabulate_reals(const TensorInfo& tensor, const Preprocessing& preprocessing);
  [[nodiscard]] runtime::Bytes look_up(const Picture& picture) const;

  Layout layout_;
  std::vector<runtime::Bytes>
      tables_;  // For each channel, the element for each of the 256 pixel values.
  std::vector<std::string> common_steps_;
};

}  // namespace plumb::tasks
