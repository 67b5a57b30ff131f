// Decides whether a model is a detector, and which of its outputs holds what.
//
// A detector proposes a fixed number of candidates, each with a box. Either it has chosen among
// them, and gives each a class and a score, or it gives each a score for every class.
#pragma once

#include <cstddef>
#include <optional>

#include "tasks/model/described_model.h"
#include "text/text.h"

namespace plumb::tasks {

struct DetectorOutputs {
  // Positions among the model's outputs.
  std::size_t boxes = 0;
  std::size_t scores = 0;
  std::optional<std::size_t> classes = {};  // Without it, there is a score for every class.
  std::optional<std::size_t> count = {};    // It holds how many objects were found.

  formats::BoxLayout layout = {};  // It has no form if the boxes are offsets from anchors.
  std::size_t images = 1;
  std::size_t candidates = 0;  // For each image.
  std::size_t candidates_per_object = 1;
  std::optional<std::size_t> class_count = {};
};

// The answer comes from the operator TFLite_Detection_PostProcess or, failing that, from the
// metadata. It is empty if neither says enough, and an error if the metadata contradicts the graph.
Outcome<std::optional<DetectorOutputs>> find_detector_outputs(const DescribedModel& model);

}  // namespace plumb::tasks
