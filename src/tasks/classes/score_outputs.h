// Decides which of a model's outputs hold a score for each class. The shape cannot tell: a
// detector's ten class ids are 1x10, as a classifier's ten scores are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tasks/model/described_model.h"
#include "text/text.h"

namespace plumb::tasks {

enum class HoldsScores : std::uint8_t {
  no,       // By its shape, its type, the metadata, or the operators that compute it.
  perhaps,  // Nothing says. Logits look like any other numbers.
  yes,      // A softmax computes it, or the metadata has a label for each of its elements.
};

// For each of the model's outputs.
std::vector<HoldsScores> find_scores(const DescribedModel& model);

// Of the `selected` outputs, the one to take as class scores when the user says that there is one,
// by giving labels or asking for an accuracy.
Outcome<std::size_t> find_classifier(const DescribedModel& model,
                                     std::span<const std::size_t> selected);

// Of the `selected` outputs, those worth ranking when the user says nothing: any that certainly
// holds scores, and a sole output that looks like a classifier's logits.
std::vector<std::size_t> outputs_to_rank(const DescribedModel& model,
                                         std::span<const std::size_t> selected);

}  // namespace plumb::tasks
