#include "tasks/classes/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace plumb::tasks {

std::size_t class_count(const TensorInfo& output) {
  const Shape& shape = output.shape;
  if (shape.rank() == 0 || shape.elements() <= 0) return 0;
  // Past the batch, only one axis may be longer than 1.
  const std::int64_t classes = shape.elements() / (shape.rank() == 1 ? 1 : shape[0]);
  const bool is_one_axis = std::ranges::find(shape, classes) != shape.end();
  return classes > 1 && is_one_axis ? classes : 0;
}

std::vector<std::size_t> top_classes(std::span<const double> scores, std::size_t count) {
  const auto rank_of = [&](std::size_t index) {
    return std::pair(std::isnan(scores[index]) ? HUGE_VAL : -scores[index], index);
  };
  std::vector<std::size_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  const auto end = classes.begin() + static_cast<std::ptrdiff_t>(std::min(count, classes.size()));
  std::ranges::partial_sort(classes, end, {}, rank_of);
  classes.erase(end, classes.end());
  return classes;
}

std::vector<ScoredClass> top_scored_classes(std::span<const double> scores, const Labels& labels,
                                            std::size_t count, std::optional<float> threshold) {
  std::vector<ScoredClass> top;
  for (const std::size_t index : top_classes(scores, count)) {
    if (threshold && (std::isnan(scores[index]) || scores[index] < *threshold)) break;
    top.push_back({index, labels.name_of(index), scores[index]});
  }
  return top;
}

}  // namespace plumb::tasks
