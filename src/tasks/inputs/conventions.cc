#include "tasks/inputs/conventions.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dtype.h"
#include "text/text.h"

namespace plumb::tasks {
namespace {

// How far each end of a tensor's range may be from a convention's, as a share of its width.
// Round ranges lie far apart, so they can allow for samples without pure black or white. A data
// set's statistics must match closely, because other data sets have nearly the same.
constexpr double kRoundRangeTolerance = 0.05;
constexpr double kStatisticsTolerance = 0.01;

struct Convention {
  const char* name;
  formats::Normalization normalization;
  int channels = 0;  // Those of the pictures that it is for, or 0 for any.
  // Caffe's range does not show whether a model kept the order BGR, so it is never recognized.
  bool bgr = false;

  [[nodiscard]] bool suits(int count) const { return channels == 0 || channels == count; }
};

std::vector<Convention> conventions() {
  return {
      {"0 to 1", {{0}, {255}}},
      {"-1 to 1", {{127.5}, {127.5}}},
      {"0 to 255", {{0}, {1}}},
      {"-128 to 127", {{128}, {1}}},
      {"-0.5 to 0.5", {{127.5}, {255}}},
      {"torchvision's ImageNet", {{123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}}, 3},
      {"Caffe's ImageNet", {{123.68F, 116.779F, 103.939F}, {1}}, 3, true},
      {"PyTorch's MNIST", {{33.3285F}, {78.5655F}}, 1},
  };
}

// A symmetric quantizer keeps the zero point at 0, and records only the largest magnitude.
bool explains(const Convention& convention, RealRange range, bool symmetric) {
  const RealRange own = real_range(convention.normalization);
  const double tolerance = (own.max - own.min) *
                           (convention.channels == 0 ? kRoundRangeTolerance : kStatisticsTolerance);
  if (symmetric) return std::abs(range.max - std::max(-own.min, own.max)) <= tolerance;
  return std::abs(range.min - own.min) <= tolerance && std::abs(range.max - own.max) <= tolerance;
}

std::optional<formats::Normalization> sole_explanation(RealRange range, int channels,
                                                       bool symmetric) {
  std::vector<Convention> found = conventions();
  std::erase_if(found, [&](const Convention& convention) {
    return convention.bgr || !convention.suits(channels) || !explains(convention, range, symmetric);
  });
  return found.size() == 1 ? std::optional(found[0].normalization) : std::nullopt;
}

}  // namespace

RealRange real_range(const formats::Normalization& normalization) {
  const auto& [means, deviations] = normalization;
  RealRange range = {HUGE_VAL, -HUGE_VAL};
  for (std::size_t channel = 0; channel < std::max(means.size(), deviations.size()); ++channel) {
    for (const double pixel : {0, 255}) {
      const double real =
          (pixel - means[channel % means.size()]) / deviations[channel % deviations.size()];
      range = {std::min(range.min, real), std::max(range.max, real)};
    }
  }
  return range;
}

std::optional<formats::Normalization> recognize_convention(const TensorInfo& quantized,
                                                           int channels) {
  const RealRange range = real_range(quantized);
  const bool may_be_symmetric = quantized.type != DType::uint8 && quantized.zero_point == 0;
  // TFLite quantizes 8-bit activations asymmetrically, so their range is first taken at its word.
  // Its int16 is always symmetric, and there 0 to 1 cannot be told from -1 to 1.
  if (is_8bit(quantized.type) || !may_be_symmetric) {
    if (auto found = sole_explanation(range, channels, false)) return found;
  }
  return may_be_symmetric ? sole_explanation(range, channels, true) : std::nullopt;
}

std::string list_conventions(int channels) {
  constexpr std::size_t kNameWidth = 24;
  std::string text;
  for (const Convention& convention : conventions()) {
    if (!convention.suits(channels)) continue;
    const auto& [mean, deviation] = convention.normalization;
    std::string name = convention.name;
    name.resize(kNameWidth, ' ');
    text += concat("\n  ", name, mean[0] == 0 ? "" : concat("--mean ", join(mean, ","), " "),
                   "--std ", join(deviation, ","), convention.bgr ? " --bgr" : "");
  }
  return text;
}

}  // namespace plumb::tasks
