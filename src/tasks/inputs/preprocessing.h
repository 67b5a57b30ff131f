// What the user says about turning pixels or samples into a model's input.
#pragma once

#include <optional>
#include <vector>

namespace plumb::tasks {

// In hertz. A lower rate is more likely meant as kilohertz, and no model takes a higher one.
inline constexpr int kMinSampleRate = 100;
inline constexpr int kMaxSampleRate = 10'000'000;

struct Preprocessing {
  // The model's real input is (pixel - mean) / deviation. Each has no value, one, or one for each
  // of the picture's channels, red first.
  std::vector<float> mean = {};
  std::vector<float> deviation = {};
  bool raw = false;  // An 8-bit input takes the pixels' bytes, whatever its sign.
  bool bgr = false;  // The model takes blue first, and red third.
  std::optional<int> sample_rate = {};  // The model's, in hertz.

  [[nodiscard]] bool normalizes() const { return !mean.empty() || !deviation.empty(); }
  [[nodiscard]] bool concerns_pictures() const { return normalizes() || raw || bgr; }
};

}  // namespace plumb::tasks
