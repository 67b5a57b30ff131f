#include "kernels/vector/common/lean_rescaling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/compiler.h"

namespace plumb::inline vector {
namespace {

// The result for the lower bound. Its low 16 bits are zero.
constexpr std::int64_t kLowestResult = kUnitFloat * 3 / 2;
// How far a result may lie from that, so that its low 16 bits do not wrap.
constexpr std::int64_t kMaxResultReach = 32000;
// With more sums than this, too few origins would keep all of them where floats count in ones.
constexpr std::int64_t kMaxLeanSums = 1 << 21;
// What a chained formula adds to TFLite's first rounding, and how much steeper its second slope is.
// Together they add kLowestResult, and tip a tie up above 3 and down below it.
constexpr std::int64_t kChainedZero = kLowestResult - 3;
constexpr float kChainedTilt = 1 + 0x1p-22F;
// The shift that leaves no tie from 0 to 3.
constexpr std::int32_t kMaxChainedShift = -3;
// A float32 has the leading 24 of a mantissa's 31 bits.
constexpr std::int64_t kSlopeSpacing = 1 << 7;

struct Interval {
  std::int64_t min;
  std::int64_t max;
};

// The *height* of a threshold is how far a line's numerator has there passed the point at which it
// rounds up to the next output. The line keeps the threshold if that is above zero and below its
// slope. This returns bounds on the heights of `outputs`, counted from that of the first. They must
// all round their ties one way.
//
// On the true line a height is the overshoot of an edge. Another slope adds a steady drift. The
// outputs are cut into strips, a lane for each, and the drift is bounded over a whole strip.
Interval heights_on_one_side(const Staircase& stairs, std::int64_t slope, IntegerRange outputs) {
  using Phases = std::uint32_t __attribute__((vector_size(16)));
  using Integers = std::int32_t __attribute__((vector_size(16)));
  using Floats = float __attribute__((vector_size(16)));
  constexpr int kVectors = 4;
  constexpr std::int32_t kStrips = 4 * kVectors;
  // In units of a phase. It allows for one unit at each output, for the roundings to float32, and
  // for a drift that is taken at the edge and not at the threshold.
  constexpr float kMaxPhaseError = 2048;

  const std::int32_t count = outputs.max - outputs.min + 1;
  const std::int32_t length = divide_up(count, kStrips);
  // Less a half, so that as int32 they keep their order.
  const std::uint32_t first = stairs.phase(stairs.edge(outputs.min)) - 0x80000000;
  const std::uint32_t step = stairs.phase(stairs.unit());
  Integers starts[kVectors];
  Phases phases[kVectors];
  Floats lowest[kVectors];
  Floats highest[kVectors];
  const auto as_floats = [](auto lanes) {
    return __builtin_convertvector(__builtin_convertvector(lanes, Integers), Floats);
  };
  const auto lesser = [](auto a, auto b) { return a < b ? a : b; };
  const auto greater = [](auto a, auto b) { return a > b ? a : b; };
  PLUMB_UNROLL (v, kVectors) {
    starts[v] = lesser((Integers{0, 1, 2, 3} + 4 * v) * length, Integers{} + (count - length));
    phases[v] = __builtin_convertvector(starts[v], Phases) * step + first;
    lowest[v] = highest[v] = as_floats(phases[v]);
  }
  for (std::int32_t i = 1; i < length; ++i) {
    PLUMB_UNROLL (v, kVectors) {
      phases[v] += step;
      lowest[v] = lesser(lowest[v], as_floats(phases[v]));
      highest[v] = greater(highest[v], as_floats(phases[v]));
    }
  }

  const auto drift = static_cast<float>(static_cast<double>(slope - stairs.mantissa) *
                                        static_cast<double>(stairs.unit()) * stairs.reciprocal *
                                        stairs.reciprocal * 0x1p32);
  Floats low = lowest[0];
  Floats high = highest[0];
  Floats top = highest[0];
  PLUMB_UNROLL (v, kVectors) {
    top = greater(top, highest[v]);
    low = lesser(low, lowest[v] + as_floats(starts[v]) * drift);
    high = greater(high, highest[v] + as_floats(starts[v]) * drift);
  }
  // Phases are rounded down, so one that is this near the top may really have wrapped.
  if (std::max({top[0], top[1], top[2], top[3]}) > 0x1p31F - kMaxPhaseError) {
    return {-stairs.mantissa, stairs.mantissa};
  }
  const float strip_drift = drift * static_cast<float>(length - 1);
  const auto from_first = [&](float phase, float margin) {
    const double rise = double{phase} + margin - static_cast<std::int32_t>(first);
    return static_cast<std::int64_t>(rise * static_cast<double>(stairs.mantissa) * 0x1p-32);
  };
  return {from_first(std::min({low[0], low[1], low[2], low[3]}),
                     std::min(strip_drift, 0.0F) - kMaxPhaseError),
          from_first(std::max({high[0], high[1], high[2], high[3]}),
                     std::max(strip_drift, 0.0F) + kMaxPhaseError)};
}

// Whether some of these thresholds round their ties up, and some down.
bool rounds_both_ways(const Staircase& stairs, IntegerRange outputs) {
  return stairs.addend != stairs.negative_addend && outputs.min <= 0 && outputs.max > 0;
}

Interval heights_of(const Staircase& stairs, std::int64_t slope, IntegerRange outputs) {
  if (!rounds_both_ways(stairs, outputs)) return heights_on_one_side(stairs, slope, outputs);
  const auto height = [&](std::int32_t output) {
    return stairs.threshold(output) * slope - stairs.edge(output);
  };
  const std::int64_t rise = height(1) - height(outputs.min);
  const Interval negative = heights_on_one_side(stairs, slope, {outputs.min, 0});
  const Interval positive = heights_on_one_side(stairs, slope, {1, outputs.max});
  return {std::min(negative.min, rise + positive.min), std::max(negative.max, rise + positive.max)};
}

// Looks among `candidates` for an x such that x * slope, modulo `unit`, lies in `target`.
//
// Euclid's algorithm gives ever longer moves of x that change the remainder ever less. The search
// starts in the middle, and takes each move as often as brings the remainder nearest. It runs in
// float64, where it is quicker, and its result is checked in integers.
std::optional<std::int64_t> find_multiple(std::int64_t slope, std::int64_t unit, Interval target,
                                          Interval candidates) {
  struct Move {
    double length;
    double change;
  };
  const auto nearest = [](double value) { return value + 0x1.8p52 - 0x1.8p52; };
  const std::int64_t width = target.max - target.min;
  const std::int64_t middle = (candidates.min + candidates.max) / 2;
  const double tolerance = static_cast<double>(width - 1) / 2;
  auto x = static_cast<double>(middle);
  const std::int64_t first_miss =
      ((middle * slope - target.min - width / 2 + unit / 2) & (unit - 1)) - unit / 2;
  auto miss = static_cast<double>(first_miss);
  Move coarser = {0, static_cast<double>(unit)};
  Move move = {1, static_cast<double>(slope)};
  while (std::abs(miss) > tolerance) {
    if (move.change == 0 || std::abs(move.length) > kUnitFloat) return std::nullopt;
    const double quotient = nearest(coarser.change / move.change);
    // A fine move stops just inside the target, as its length adds up.
    const double spare = std::max(tolerance - std::abs(move.change) / 2, 0.0);
    const double times = nearest((miss - std::copysign(spare, miss)) / move.change);
    x -= times * move.length;
    miss -= times * move.change;
    coarser = std::exchange(
        move, {coarser.length - quotient * move.length, coarser.change - quotient * move.change});
  }
  if (x < static_cast<double>(candidates.min) || x > static_cast<double>(candidates.max)) {
    return std::nullopt;
  }
  const auto found = static_cast<std::int64_t>(x);
  return ((found * slope - target.min) & (unit - 1)) <= width ? std::optional(found) : std::nullopt;
}

// A formula with this slope that keeps the thresholds of `outputs`.
std::optional<LeanRescaling> line_with_slope(const Staircase& stairs, std::int64_t slope,
                                             IntegerRange sums, IntegerRange outputs,
                                             std::int32_t lower_bound) {
  const Interval heights = heights_of(stairs, slope, outputs);
  const Interval first_height = {1 - heights.min, slope - 1 - heights.max};
  if (first_height.min > first_height.max) return std::nullopt;

  const bool chains = rounds_both_ways(stairs, outputs);
  const std::int32_t bits = chains ? 31 : stairs.bits;  // Those that the line itself rounds off.
  const std::int64_t half = std::int64_t{1} << (bits - 1);
  const std::int64_t threshold = stairs.threshold(outputs.min);
  const std::optional<std::int64_t> x = find_multiple(
      slope, 2 * half, {half + first_height.min, half + first_height.max},
      {kUnitFloat + threshold - sums.min, 2 * std::int64_t{kUnitFloat} + threshold - sums.max});
  if (!x) return std::nullopt;

  // Less the height, the product at the first threshold is half-way between two whole numbers.
  const std::int64_t product = ((*x * slope - first_height.min - half) >> bits) + 1;
  if (!chains) {
    return LeanRescaling{*x - threshold, stairs.in_outputs(slope),
                         static_cast<float>(kLowestResult + outputs.min - lower_bound - product)};
  }
  const std::int64_t first_rounding = (stairs.edge(outputs.min) + half) >> bits;
  return LeanRescaling{
      *x - threshold, static_cast<float>(slope) * 0x1p-31F,
      static_cast<float>(kChainedZero + first_rounding - product),
      stairs.in_outputs(2 * half) * kChainedTilt,
      static_cast<float>(kLowestResult - lower_bound - (kLowestResult >> (stairs.bits - bits)))};
}

// For a channel with at most two outputs. Its product passes a half at x = 1.5 * 2^23, because a
// third is rounded up.
LeanRescaling line_with_one_threshold(const Staircase& stairs, IntegerRange sums,
                                      IntegerRange outputs, std::int32_t lower_bound) {
  const auto intercept = static_cast<float>(kLowestResult + outputs.min - lower_bound);
  if (outputs.min == outputs.max) return {kUnitFloat - std::int64_t{sums.min}, 0, intercept};
  return {kUnitFloat * 3 / 2 - stairs.threshold(outputs.max), 0x1p-23F / 3, intercept};
}

}  // namespace

std::optional<LeanRescaling> find_lean_rescaling(Multiplier multiplier, IntegerRange sums,
                                                 IntegerRange bounds, bool may_chain) {
  if (multiplier.shift > 0 || std::int64_t{sums.max} - sums.min > kMaxLeanSums) {
    return std::nullopt;
  }
  const Interval unclamped = {rescale(sums.min, multiplier), rescale(sums.max, multiplier)};
  const IntegerRange outputs = {bounds.clamp(unclamped.min), bounds.clamp(unclamped.max)};
  const Staircase stairs(multiplier);
  if (outputs.max - outputs.min < 2) {
    return line_with_one_threshold(stairs, sums, outputs, bounds.min);
  }
  // Where no bound clamps, the line must also not reach the next threshold too soon.
  const IntegerRange kept = {std::max(outputs.min, bounds.min + 1),
                             std::min(outputs.max + 1, bounds.max)};
  const bool can_chain = may_chain && multiplier.shift <= kMaxChainedShift;
  if ((rounds_both_ways(stairs, kept) && !can_chain) || multiplier.mantissa < 1 << 30 ||
      std::max(bounds.min - unclamped.min, unclamped.max - bounds.min) > kMaxResultReach) {
    return std::nullopt;
  }
  // The nearest slope is the likeliest to fit, but the one on the other side may.
  const std::int64_t nearest = (stairs.mantissa + kSlopeSpacing / 2) & -kSlopeSpacing;
  const std::int64_t other = nearest + (nearest > stairs.mantissa ? -kSlopeSpacing : kSlopeSpacing);
  const auto line = line_with_slope(stairs, nearest, sums, kept, bounds.min);
  return line ? line : line_with_slope(stairs, other, sums, kept, bounds.min);
}

}  // namespace plumb::inline vector
