// Reads an output as the scores of classes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plumb/model.h"
#include "tasks/classes/labels.h"

namespace plumb::tasks {

// How many classes each item of the batch has a score for; 0 if the shape is not a classifier's.
std::size_t class_count(const TensorInfo& output);

// The `count` best classes, best first. A tie goes to the lower index, as in an arg max.
std::vector<std::size_t> top_classes(std::span<const double> scores, std::size_t count);

struct ScoredClass {
  std::size_t index = 0;
  std::string label = {};  // It may be empty.
  double score = 0;
};

// Likewise, with their labels and scores, and without any below `threshold`.
std::vector<ScoredClass> top_scored_classes(std::span<const double> scores, const Labels& labels,
                                            std::size_t count, std::optional<float> threshold);

// Whether both start with the same class, or both are empty.
inline bool have_same_best(std::span<const ScoredClass> a, std::span<const ScoredClass> b) {
  return a.empty() || b.empty() ? a.empty() == b.empty() : a[0].index == b[0].index;
}

}  // namespace plumb::tasks
