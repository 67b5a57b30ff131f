// How much of two predictions for one input is the same.
#pragma once

#include <cstdint>
#include <optional>

#include "tasks/predictions/prediction.h"

namespace plumb::tasks {

// Two boxes of one class are the same object if their intersection over union is at least this. It
// is the rule by which the PASCAL VOC challenge counts a detection as right.
inline constexpr double kSameObjectOverlap = 0.5;

// Counts of units. An answer or a window agrees if it has the same best class, a pixel if it has
// the same class, and an object that either found if the other found it too.
struct Agreement {
  const char* unit = "";  // "answer", "window", "pixel" or "object".
  std::int64_t agreed = 0;
  std::int64_t compared = 0;

  [[nodiscard]] double share() const {
    return compared == 0 ? 1 : static_cast<double>(agreed) / static_cast<double>(compared);
  }
};

// Empty unless both are read alike, as more than tensors. Unless they are detections, their outputs
// have the same sizes.
std::optional<Agreement> agreement_of(const Prediction& a, const Prediction& b);

}  // namespace plumb::tasks
