// What a model's inputs and outputs mean, for people.
#pragma once

#include <string>
#include <vector>

#include "tasks/model/described_model.h"

namespace plumb::tasks {

struct OutputMeaning {
  std::string meaning = {};  // As in "a score for each of 10 classes". Empty if nothing says.
  std::vector<std::string> labels = {};  // Those packed in the model.
  std::string labels_problem = {};       // Why they cannot be read, if the metadata names some.
};

// As in "a picture", or empty if the metadata does not say.
std::string input_meaning(const formats::TensorMetadata& input);

// By output. The model's metadata is not damaged.
std::vector<OutputMeaning> output_meanings(const DescribedModel& model);

}  // namespace plumb::tasks
