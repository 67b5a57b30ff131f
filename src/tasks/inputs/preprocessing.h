// What the user says about turning pixels into a model's input.
#pragma once

#include <vector>

namespace plumb::tasks {

struct Preprocessing {
  // The model's real input is (pixel - mean) / deviation. Each has no value, one, or one for each
  // of the picture's channels, red first.
  std::vector<float> mean = {};
  std::vector<float> deviation = {};
  bool raw = false;  // An 8-bit input takes the pixels' bytes, whatever its sign.
  bool bgr = false;  // The model takes blue first, and red third.

  [[nodiscard]] bool normalizes() const { return !mean.empty() || !deviation.empty(); }
  [[nodiscard]] bool says_anything() const { return normalizes() || raw || bgr; }
};

}  // namespace plumb::tasks
