#include "tasks/comparison/agreement.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace plumb::tasks {
namespace {

template <class Items, class AreSame>
Agreement count_same(const char* unit, const Items& a, const Items& b, const AreSame& are_same) {
  Agreement agreement = {unit, 0, std::ssize(a)};
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    agreement.agreed += are_same(a[i], b[i]) ? 1 : 0;
  }
  return agreement;
}

// Each of the first's objects, from the best down, takes the other's that it overlaps most.
Agreement count_same_objects(const Prediction& a, const Prediction& b) {
  std::vector<Detection> unmatched = *b.detections;
  Agreement agreement = {"object"};
  for (const Detection& object : *a.detections) {
    const auto overlap = [&](const Detection& other) {
      return other.index == object.index ? intersection_over_union(object.box, other.box) : 0;
    };
    const auto nearest = std::ranges::max_element(unmatched, {}, overlap);
    if (nearest == unmatched.end() || overlap(*nearest) < kSameObjectOverlap) continue;
    unmatched.erase(nearest);
    ++agreement.agreed;
  }
  agreement.compared = std::ssize(*a.detections) + std::ssize(unmatched);
  return agreement;
}

}  // namespace

std::optional<Agreement> agreement_of(const Prediction& a, const Prediction& b) {
  if (a.detections && b.detections) return count_same_objects(a, b);
  if (a.mask && b.mask) {
    return count_same("pixel", a.mask->classes, b.mask->classes, std::ranges::equal_to());
  }
  if (a.top && b.top) return count_same("answer", *a.top, *b.top, have_same_best);
  if (a.windows && b.windows && (a.has_heard_classes() || b.has_heard_classes())) {
    return count_same("window", *a.windows, *b.windows,
                      [](const auto& x, const auto& y) { return have_same_best(x.top, y.top); });
  }
  return std::nullopt;
}

}  // namespace plumb::tasks
