// Reads a detector's outputs as a list of objects.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/values.h"
#include "tasks/objects/box.h"
#include "tasks/objects/calibration.h"
#include "tasks/objects/detector_outputs.h"

namespace plumb::tasks {

// For a model whose metadata recommends none.
inline constexpr float kDefaultThreshold = 0.5F;

// Both are best first.
struct Findings {
  std::vector<Detection> objects = {};
  // Those a little below the threshold. Saving a picture again can move an object across it.
  std::vector<Detection> near_misses = {};
};

class Detector {
 public:
  // `threshold` is the user's min score, if there is one.
  static Outcome<Detector> create(const DescribedModel& model, const DetectorOutputs& outputs,
                                  const LabelChoice& labels, std::optional<float> threshold);

  // For the first image of the batch. The boxes are in shares of the picture's size, and cut to it.
  [[nodiscard]] Findings detect(std::span<const runtime::Bytes> outputs) const;

  [[nodiscard]] const DetectorOutputs& outputs() const { return outputs_; }
  [[nodiscard]] float threshold() const { return threshold_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }  // For people.

 private:
  Outcome<> read_calibration(const DescribedModel& model);
  void choose_threshold(const DescribedModel& model, std::optional<float> given);
  [[nodiscard]] std::vector<Detection> score_candidates(
      std::span<const runtime::Bytes> outputs) const;
  [[nodiscard]] Box box_of(std::size_t candidate, std::span<const double> values) const;

  DetectorOutputs outputs_;
  std::vector<TensorInfo> tensors_;  // All of the model's outputs.
  std::optional<formats::AnchorDecoding> anchor_decoding_;
  std::optional<Calibration> calibration_;
  Labels labels_;
  // The picture's size in the unit of the boxes.
  double width_ = 1;
  double height_ = 1;
  float threshold_ = kDefaultThreshold;
  std::vector<std::string> notes_;
};

}  // namespace plumb::tasks
