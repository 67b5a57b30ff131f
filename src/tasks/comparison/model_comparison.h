// Runs two versions of a model, such as float and int8, on the same inputs.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tasks/comparison/agreement.h"
#include "tasks/comparison/layer_losses.h"
#include "tasks/inputs/input_folder.h"
#include "tasks/predictions/predictor.h"

namespace plumb::tasks {

struct ComparisonReport {
  std::vector<std::string> notes = {};  // What was assumed, for people.
  std::size_t files = 0;                // That both versions ran on.
  std::optional<Agreement> agreement = {};
  // The files that do not agree in full, from the one that agrees least.
  std::vector<std::pair<std::filesystem::path, Agreement>> disagreements = {};
  // For each output of the first version. There are none for a detector, whose outputs may list the
  // same objects in any order.
  std::vector<Noise> outputs = {};
  std::array<runtime::Profile, 2> profiles = {};
  LayerLosses layers = {};
  std::size_t layer_samples = 0;  // How many inputs they were measured on.
};

class ModelComparison {
 public:
  // A converter drops metadata, and only a quantized input tells its normalization. So a version
  // that does not say how to prepare its input, or what its outputs mean, follows the other.
  static Outcome<ModelComparison> create(std::array<Version, 2> versions,
                                         const std::filesystem::path& folder,
                                         const Preprocessing& preprocessing,
                                         const ReadingOptions& reading);

  [[nodiscard]] const InputFolder& inputs() const { return inputs_; }

  // Runs both on the file at that position in `inputs()`. If it fails, the file is left out.
  Outcome<> add(std::size_t position);

  // Times each version for about `seconds`, and measures the layers.
  Outcome<ComparisonReport> finish(double seconds);

 private:
  ModelComparison(std::array<Version, 2> versions, Preprocessing preprocessing)
      : versions_(std::move(versions)), preprocessing_(std::move(preprocessing)) {}

  void share_descriptions();
  Outcome<> pair_outputs();
  Outcome<> add_predictions(const std::filesystem::path& file, const Prediction& a,
                            const Prediction& b);

  std::array<Version, 2> versions_;
  Preprocessing preprocessing_;
  InputFolder inputs_;
  std::vector<std::size_t> counterparts_;  // The second version's output for each of the first's.
  std::vector<Predictor> predictors_;
  std::vector<Sample> samples_;
  ComparisonReport report_;
};

}  // namespace plumb::tasks
