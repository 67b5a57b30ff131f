#include "ops/elementwise/linear_sum.h"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace plumb::ops {
namespace {

// With fewer buckets, too many of the first input's 256 values would be suspected in vain.
constexpr int kBucketBits = 15;

double ratio_of(Multiplier multiplier) {
  return std::ldexp(multiplier.mantissa, multiplier.shift - 31);
}

// Gives the weights as many bits as they can hold.
std::optional<LinearSumConstants> closest_weights(const QuantizedBinaryConstants& sum) {
  const double common = std::ldexp(ratio_of(sum.output_multiplier), sum.left_shift);
  for (std::int32_t shift = LinearSumConstants::kMaxShift; shift >= LinearSumConstants::kMinShift;
       --shift) {
    const double a = std::round(std::ldexp(common * ratio_of(sum.multipliers[0]), shift));
    const double b = std::round(std::ldexp(common * ratio_of(sum.multipliers[1]), shift));
    if (std::max(a, b) >= 0x1p30) continue;
    return LinearSumConstants{
        .weights = {static_cast<std::int32_t>(a), static_cast<std::int32_t>(b) * sum.second_sign},
        .shift = shift};
  }
  return std::nullopt;
}

using ScaledInputs = std::int32_t[2][256];

struct Interval {
  std::int64_t min;
  std::int64_t max;
};

// Each pair's result, before it is clamped, is given exactly by some constant term in this
// interval.
Interval bound_constant(const QuantizedBinaryConstants& sum, const ScaledInputs& scaled,
                        const LinearSumConstants& linear, std::int32_t lowest) {
  const double unit = std::ldexp(1, linear.shift);
  const double ratio = ratio_of(sum.output_multiplier) * unit;
  // The first rounding of `rescale`, its rule for ties, and the error of this function's doubles.
  const double slack = std::ldexp(1.5 * unit, sum.output_multiplier.shift) + 2;
  double min = (sum.output_zero_point - lowest + 0.5) * unit - slack;
  double max = min + 2 * slack;
  for (int input = 0; input < 2; ++input) {
    double shortfalls[256];
    for (int value = 0; value < 256; ++value) {
      shortfalls[value] =
          scaled[input][value] * ratio - static_cast<double>(linear.weights[input]) * value;
    }
    min += std::ranges::min(shortfalls);
    max += std::ranges::max(shortfalls);
  }
  return {static_cast<std::int64_t>(min), static_cast<std::int64_t>(max)};
}

}  // namespace

std::optional<LinearSumConstants> find_linear_sum(const QuantizedBinaryConstants& sum, DType type) {
  std::optional<LinearSumConstants> linear = closest_weights(sum);
  if (!linear) return std::nullopt;
  const std::int32_t lowest = range_of(type).min;
  ScaledInputs scaled;
  for (int input = 0; input < 2; ++input) {
    for (std::int32_t value = 0; value < 256; ++value) {
      scaled[input][value] = sum.on_common_scale(input, lowest + value - sum.zero_points[input]);
    }
  }

  // Each pair bounds the constant term from both sides, or from one if its result is clamped.
  // Nearly all give one result over the whole interval, which is then theirs, and can be skipped.
  const std::int64_t unit = std::int64_t{1} << linear->shift;
  const Interval interval = bound_constant(sum, scaled, *linear, lowest);
  const auto width = static_cast<std::int32_t>(std::min(interval.max - interval.min, unit));
  const std::int32_t weight_a = linear->weights[0];
  const std::int32_t weight_b = linear->weights[1];
  // A pair is near an edge if its total, modulo the unit, is below the width. This marks the coarse
  // buckets in which the first input's share must lie for some second input to bring it there.
  const int bucket_shift = std::max(linear->shift - kBucketBits, 0);
  const auto bucket_of = [&](std::int64_t share) { return (share & (unit - 1)) >> bucket_shift; };
  std::bitset<1 << kBucketBits> suspects;
  for (std::int64_t b = 0; b < 256; ++b) {
    for (std::int64_t into = 0; into < width; into += std::int64_t{1} << bucket_shift) {
      suspects.set(bucket_of(into - b * weight_b));
    }
    suspects.set(bucket_of(width - 1 - b * weight_b));
  }

  auto [min, max] = interval;
  for (std::int64_t a = 0; a < 256; ++a) {
    const auto is_near_edge = [&](std::uint32_t b) {
      const auto total = static_cast<std::uint32_t>(a * weight_a + interval.max) + b * weight_b;
      return static_cast<std::int32_t>(total & static_cast<std::uint32_t>(unit - 1)) < width;
    };
    if (!suspects[bucket_of(a * weight_a + interval.max)]) continue;
    for (std::int64_t b = 0; b < 256; ++b) {
      if (!is_near_edge(b)) continue;
      const std::int64_t products = a * weight_a + b * weight_b;
      const std::int32_t result =
          sum.to_stored(rescale(scaled[0][a] + scaled[1][b], sum.output_multiplier));
      const std::int64_t constant = (result - lowest) * unit - products;
      if (result > sum.bounds.min) min = std::max(min, constant);
      if (result < sum.bounds.max) max = std::min(max, constant + unit - 1);
    }
  }
  if (min > max) return std::nullopt;

  const std::int64_t constant = std::clamp<std::int64_t>(0, min, max);
  linear->rounding = static_cast<std::int32_t>(constant & (unit - 1));
  linear->offset = static_cast<std::int32_t>(constant >> linear->shift);
  linear->bounds = {sum.bounds.min - lowest, sum.bounds.max - lowest};
  return linear;
}

}  // namespace plumb::ops
