// What the user says about turning pixels into a model's input.
#pragma once

#include <vector>

namespace plumb::tasks {

struct Preprocessing {
  // The model's real input is (pixel - mean) / deviation. Each has no value, one, or one a channel.
  std::vector<float> mean = {};
  std::vector<float> deviation = {};
  bool raw = false;  // An 8-bit input takes the pixels' bytes, whatever its sign.

  [[nodiscard]] bool normalizes() const { return !mean.empty() || !deviation.empty(); }
};

}  // namespace plumb::tasks
