// Reads a segmenter's output as a mask, which has a class for each pixel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/values.h"
#include "tasks/classes/labels.h"

namespace plumb::tasks {

// The pixels of one class.
struct Segment {
  std::size_t index = 0;
  std::string label = {};  // It may be empty.
  double share = 0;        // Of the whole picture.
};

// It covers the whole picture, at the model's resolution.
struct Mask {
  int width = 0;
  int height = 0;
  std::vector<std::int32_t> classes = {};  // Rows from the top.
  std::vector<Segment> segments = {};      // Of the classes that occur, largest first.
};

// What an output has for each pixel.
enum class MaskForm : std::uint8_t {
  class_scores,  // A score for each class. The highest wins.
  class_ids,     // The class itself.
  one_score,     // The score of class 1. A pixel that is below a threshold has class 0.
};

struct MaskOutput {
  std::size_t position = 0;
  MaskForm form = MaskForm::class_scores;
  int images = 1;
  int height = 0;
  int width = 0;
  int channels = 1;
};

// What the user has done that says that the model is a segmenter.
enum class MaskEvidence : std::uint8_t { none, asked_to_draw, gave_labels };

// A shape cannot tell a mask from a picture, a depth map or a heat map. So the mask is the first of
// the `selected` outputs that the metadata calls one. Failing that, it is a sole output that has
// the shape of one and that the user has labelled, or wants drawn and an arg max or a softmax
// gives.
std::optional<MaskOutput> find_mask_output(const DescribedModel& model,
                                           std::span<const std::size_t> selected,
                                           MaskEvidence evidence);

class Segmenter {
 public:
  // `threshold` is the user's, for MaskForm::one_score.
  static Outcome<Segmenter> create(const DescribedModel& model, const MaskOutput& output,
                                   const LabelChoice& labels, std::optional<float> threshold);

  // The mask of the first image of the batch.
  [[nodiscard]] Outcome<Mask> segment(std::span<const runtime::Bytes> outputs) const;

  [[nodiscard]] const MaskOutput& output() const { return output_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return labels_.notes; }

 private:
  [[nodiscard]] double class_of(std::span<const double> values) const;

  MaskOutput output_;
  TensorInfo tensor_;
  Labels labels_;
  float threshold_ = 0;
  bool scores_are_logits_ = false;
};

}  // namespace plumb::tasks
