#include "kernels/reference/detection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/api/box.h"

namespace plumb::reference {
namespace {

struct ScoredAnchor {
  float score;
  std::int32_t anchor;
};

struct Detection {
  DetectedBox box;
  float score;
  std::int32_t anchor;
  std::int32_t category;
};

// Lists of detections in scratch: one class's, the best so far, and those two merged.
constexpr std::int32_t kDetectionLists = 3;

class Detector {
 public:
  explicit Detector(const KernelCall& call)
      : call_(call),
        p_(load<DetectionParams>(call.params)),
        slots_(p_.max_detections * p_.slots_per_detection),
        kept_(reinterpret_cast<Detection*>(call.scratch)),
        candidates_(reinterpret_cast<ScoredAnchor*>(kept_ + kDetectionLists * p_.max_detections)),
        order_(reinterpret_cast<std::int32_t*>(candidates_ + p_.anchor_count)) {}

  void run() {
    for (std::int32_t slot = 0; slot < slots_; ++slot) write(slot, {});
    const std::int32_t count = p_.detections_per_class > 0 ? detect_by_class() : detect_by_box();
    store(call_.outputs[3].data, call_.tile.image, static_cast<float>(count));
  }

 private:
  static float real(const DetectionInput& input, const std::byte* data, std::int32_t index) {
    if (input.is_quantized == 0) return load<float>(data, index);
    return input.affine.scale *
           static_cast<float>(load<std::uint8_t>(data, index) - input.affine.zero_point);
  }

  [[nodiscard]] std::int32_t row_of(std::int32_t anchor) const {
    return call_.tile.image * p_.anchor_count + anchor;
  }

  [[nodiscard]] std::int32_t first_score(std::int32_t anchor) const {
    return (row_of(anchor) + 1) * p_.scores.row_values - p_.classes;
  }

  [[nodiscard]] float score(std::int32_t anchor, std::int32_t category) const {
    return real(p_.scores, call_.inputs[1].data, first_score(anchor) + category);
  }

  template <class T>
  [[nodiscard]] T greatest_stored(std::int32_t anchor) const {
    const std::byte* scores = call_.inputs[1].data + first_score(anchor) * sizeof(T);
    T best = load<T>(scores);
    for (std::int32_t k = 1; k < p_.classes; ++k) best = std::max(best, load<T>(scores, k));
    return best;
  }

  [[nodiscard]] float best_score(std::int32_t anchor) const {
    if (p_.scores.is_quantized == 0) return greatest_stored<float>(anchor);
    const auto best = static_cast<std::byte>(greatest_stored<std::uint8_t>(anchor));
    return real(p_.scores, &best, 0);
  }

  // Encodings and anchors are a centre and a size. TFLite decodes in double.
  [[nodiscard]] DetectedBox decode(std::int32_t anchor) const {
    const auto encoded = [&](int k) {
      const std::int32_t index = row_of(anchor) * p_.encodings.row_values + k;
      return static_cast<double>(real(p_.encodings, call_.inputs[0].data, index)) /
             p_.encoding_scales[k];
    };
    const auto prior = [&](int k) -> double {
      return real(p_.anchors, call_.inputs[2].data, anchor * 4 + k);
    };
    const auto y = static_cast<float>(encoded(0) * prior(2) + prior(0));
    const auto x = static_cast<float>(encoded(1) * prior(3) + prior(1));
    const auto half_height = static_cast<float>(0.5 * std::exp(encoded(2)) * prior(2));
    const auto half_width = static_cast<float>(0.5 * std::exp(encoded(3)) * prior(3));
    return {y - half_height, x - half_width, y + half_height, x + half_width};
  }

  // Fills `kept_`, best first and of equals the earlier anchor, and returns how many there are.
  template <class ScoreOf>
  std::int32_t suppress(std::int32_t max_count, std::int32_t category, const ScoreOf& score_of) {
    ScoredAnchor* end = candidates_;
    for (std::int32_t anchor = 0; anchor < p_.anchor_count; ++anchor) {
      const float value = score_of(anchor);
      if (value >= p_.score_threshold) *end++ = {value, anchor};
    }
    const auto is_worse = [](const ScoredAnchor& a, const ScoredAnchor& b) {
      return a.score < b.score || (a.score == b.score && a.anchor > b.anchor);
    };
    std::make_heap(candidates_, end, is_worse);
    std::int32_t count = 0;
    while (count < max_count && end != candidates_) {
      std::pop_heap(candidates_, end--, is_worse);
      const DetectedBox box = decode(end->anchor);
      const auto hides = [&](const Detection& better) {
        return overlap(better.box, box) > p_.overlap_threshold;
      };
      if (std::none_of(kept_, kept_ + count, hides)) {
        kept_[count++] = {box, end->score, end->anchor, category};
      }
    }
    return count;
  }

  std::int32_t detect_by_box() {
    const std::int32_t count =
        suppress(p_.max_detections, 0, [&](std::int32_t anchor) { return best_score(anchor); });
    const std::int32_t shown = std::min(p_.slots_per_detection, p_.classes);
    for (std::int32_t i = 0; i < count; ++i) {
      const std::int32_t anchor = kept_[i].anchor;
      std::iota(order_, order_ + p_.classes, 0);
      std::partial_sort(order_, order_ + shown, order_ + p_.classes,
                        [&](auto a, auto b) { return score(anchor, a) > score(anchor, b); });
      for (std::int32_t k = 0; k < shown; ++k) {
        write(i * p_.slots_per_detection + k,
              {kept_[i].box, score(anchor, order_[k]), anchor, order_[k]});
      }
    }
    return count;
  }

  std::int32_t detect_by_class() {
    Detection* best = kept_ + p_.max_detections;
    Detection* merged = best + p_.max_detections;
    std::int32_t count = 0;
    for (std::int32_t category = 0; category < p_.classes; ++category) {
      const std::int32_t found =
          suppress(std::min(p_.detections_per_class, p_.max_detections), category,
                   [&](std::int32_t anchor) { return score(anchor, category); });
      const std::int32_t total = std::min(count + found, p_.max_detections);
      // Of equal scores, the earlier class comes first.
      for (std::int32_t old = 0, fresh = 0; old + fresh < total;) {
        const bool takes_fresh =
            fresh < found && (old == count || kept_[fresh].score > best[old].score);
        merged[old + fresh] = takes_fresh ? kept_[fresh] : best[old];
        ++(takes_fresh ? fresh : old);
      }
      std::swap(best, merged);
      count = total;
    }
    for (std::int32_t i = 0; i < count; ++i) write(i, best[i]);
    return count;
  }

  void write(std::int32_t slot, const Detection& detection) const {
    const std::int32_t index = call_.tile.image * slots_ + slot;
    store(call_.outputs[0].data, index, detection.box);
    store(call_.outputs[1].data, index, static_cast<float>(detection.category));
    store(call_.outputs[2].data, index, detection.score);
  }

  const KernelCall& call_;
  DetectionParams p_;
  std::int32_t slots_;
  Detection* kept_;
  ScoredAnchor* candidates_;
  std::int32_t* order_;
};

}  // namespace

std::int64_t detection_scratch_bytes(const DetectionParams& p) {
  return capped_product(p.max_detections, kDetectionLists, sizeof(Detection)) +
         capped_product(p.anchor_count, sizeof(ScoredAnchor)) +
         capped_product(p.classes, sizeof(std::int32_t));
}

void detect(const KernelCall& call) { Detector(call).run(); }

}  // namespace plumb::reference
