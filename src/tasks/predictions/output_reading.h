// Decides how a model's outputs are read: as objects, as a mask, as classes, or as plain tensors.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tasks/masks/segmenter.h"
#include "tasks/objects/detector.h"

namespace plumb::tasks {

// What the user says about the outputs.
struct ReadingOptions {
  LabelChoice labels = {};
  std::optional<float> threshold = {};  // Objects and classes with lower scores are left out.
  std::size_t top = 5;                  // How many classes to list.
  bool will_draw = false;
  // Positions of the outputs to read, or none for all. A detector is read only as a whole.
  std::vector<std::size_t> selected = {};
};

struct OutputReading {
  std::optional<Detector> detector = {};
  std::optional<Segmenter> segmenter = {};
  // Why a detector or a segmenter cannot be read as one. It does not keep arrays from running.
  std::optional<LoadError> fault = {};

  std::vector<std::optional<Labels>> class_labels = {};  // For each output that holds classes.
  std::optional<std::size_t> main_class_output = {};     // The first that was selected.
};

// It refuses an option that the model has no use for.
Outcome<OutputReading> choose_reading(const DescribedModel& model, const ReadingOptions& options);

}  // namespace plumb::tasks
