// An object that a detector found, and the box around it.
#pragma once

#include <algorithm>

#include "tasks/classes/ranking.h"

namespace plumb::tasks {

// x grows to the right and y downwards, from the picture's top left corner.
struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  // It is 0 if the edges cross, or if one is not a number.
  [[nodiscard]] double area() const {
    return right > left && bottom > top ? (right - left) * (bottom - top) : 0;
  }

  [[nodiscard]] Box scaled(double x, double y) const {
    return {left * x, top * y, right * x, bottom * y};
  }

  [[nodiscard]] Box moved(double x, double y) const {
    return {left + x, top + y, right + x, bottom + y};
  }

  // The part that is also in `other`.
  [[nodiscard]] Box within(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
};

// The area that both cover over the area that either covers: 1 if they are equal, and 0 if apart.
inline double intersection_over_union(const Box& a, const Box& b) {
  const double both = a.within(b).area();
  return both == 0 ? 0 : both / (a.area() + b.area() - both);
}

struct Detection : ScoredClass {
  Box box = {};
};

}  // namespace plumb::tasks
