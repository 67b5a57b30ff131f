// Reads an output as the scores of classes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plumb/model.h"

namespace plumb::tasks {

// How many classes each item of the batch has a score for; 0 if the shape is not a classifier's.
std::size_t class_count(const TensorInfo& output);

// The `count` best classes, best first. A tie goes to the lower index, as in an arg max.
std::vector<std::size_t> top_classes(std::span<const double> scores, std::size_t count);

}  // namespace plumb::tasks
