// How far one version's values are from another's.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

namespace plumb::tasks {

// It adds up over any number of tensors.
class Noise {
 public:
  // Both have one size. A value that is not finite, such as that of a mask, counts for nothing if
  // the other is too.
  void add(std::span<const double> exact, std::span<const double> approximate) {
    for (std::size_t i = 0; i < exact.size(); ++i) {
      if (!std::isfinite(exact[i]) && !std::isfinite(approximate[i])) continue;
      const double difference = std::abs(exact[i] - approximate[i]);
      const double error = std::isfinite(difference) ? difference : HUGE_VAL;
      signal_ += std::isfinite(exact[i]) ? exact[i] * exact[i] : 0;
      noise_ += error * error;
      max_error_ = std::fmax(max_error_, error);
    }
  }

  // The signal-to-noise ratio: the power of the exact values over that of the errors, in decibels.
  // Every 6 dB halve the errors. It is infinite if there are none.
  [[nodiscard]] double snr() const {
    return noise_ == 0 ? HUGE_VAL : 10 * std::log10(signal_ / noise_);
  }

  [[nodiscard]] double max_error() const { return max_error_; }

 private:
  double signal_ = 0;
  double noise_ = 0;
  double max_error_ = 0;
};

}  // namespace plumb::tasks
