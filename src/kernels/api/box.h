// The boxes of object detection.
#pragma once

#include <algorithm>

namespace plumb::inline kernels {

struct DetectedBox {
  float top;
  float left;
  float bottom;
  float right;

  [[nodiscard]] float area() const { return (bottom - top) * (right - left); }
};

// Intersection over union.
inline float overlap(const DetectedBox& a, const DetectedBox& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float shared = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.F) *
                       std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.F);
  return shared / (a.area() + b.area() - shared);
}

}  // namespace plumb::inline kernels
