// The formula of LinearSumConstants, for int8 and in 32-bit arithmetic. Its sum needs 38 bits, so
// each constant is split at bit 15, and the sum is formed in two parts:
//
//   (a * high[0] + b * high[1] + high[2] + ((a * low[0] + b * low[1] + low[2]) >> 15)) >> shift
#pragma once

#include <cstdint>

#include "kernels/api/binary.h"

namespace plumb::cortex_m {

struct SplitSum {
  static constexpr std::int32_t kLowBits = 15;

  explicit SplitSum(const LinearSumConstants& c)
      : shift(c.shift - kLowBits), bounds{c.bounds.min + kMin, c.bounds.max + kMin} {
    const std::int64_t constant = (std::int64_t{c.offset + kMin} << c.shift) + c.rounding -
                                  kMin * (std::int64_t{c.weights[0]} + c.weights[1]);
    const std::int64_t terms[] = {c.weights[0], c.weights[1], constant};
    for (int i = 0; i < 3; ++i) {
      high[i] = static_cast<std::int32_t>(terms[i] >> kLowBits);
      low[i] = static_cast<std::int32_t>(terms[i] & ((1 << kLowBits) - 1));
    }
  }

  // LinearSumConstants count values from the lowest of their type, and this formula takes them as
  // they are stored.
  static constexpr std::int32_t kMin = range_of(DType::int8).min;

  // Helium's assembly reads these in order.
  std::int32_t high[3];
  std::int32_t low[3];
  std::int32_t shift;
  IntegerRange bounds;
};

}  // namespace plumb::cortex_m
