// Score calibration, which makes the scores of different classes comparable.
//
// A class's score x becomes scale / (1 + exp(-(slope * g(x) + offset))), where g is the metadata's
// transform. A packed file has a line for each class: "scale, slope, offset", and perhaps a min
// score. A score below that, and any score of a class whose line is blank, becomes the default.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/tflite/metadata.h"
#include "text/text.h"

namespace plumb::tasks {

// This leaves room for a hundred thousand classes.
inline constexpr std::size_t kMaxCalibrationBytes = 8 << 20;

class Calibration {
 public:
  static Outcome<Calibration> parse(formats::ScoreCalibration common, std::string_view file);

  [[nodiscard]] double apply(std::size_t class_index, double score) const;

 private:
  struct Curve {
    std::size_t class_index = 0;
    float scale = 1;
    float slope = 1;
    float offset = 0;
    std::optional<float> min_score = {};
  };

  formats::ScoreCalibration common_;
  std::vector<Curve> curves_;  // Sorted by class.
};

}  // namespace plumb::tasks
