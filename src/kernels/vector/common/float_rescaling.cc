#include "kernels/vector/common/float_rescaling.h"

#include <algorithm>
#include <bit>

#include "core/compiler.h"

namespace plumb::inline vector {
namespace {

// How many sums are kept between the outer thresholds and the ends of their binade.
constexpr std::int64_t kMargin = 8;
// A bound on how far rounding the intercept and the inner result moves a Staircase's numerator.
constexpr std::int64_t kMaxError = 520;

// A quick test that errs towards true. It is false only if no edge of these outputs, which must
// all have one sign, is within kMaxError of a multiple of the mantissa.
bool may_be_close(const Staircase& stairs, IntegerRange outputs) {
  if (outputs.min > outputs.max) return false;
  using Phases = std::uint32_t __attribute__((vector_size(16)));
  using Halves = std::int16_t __attribute__((vector_size(16)));
  // A unit of the numerator is at most four of a phase's, and phases drift by up to one for each
  // output. So with this added, a close phase has nothing in its upper half.
  constexpr std::uint32_t kWindow = 4 * kMaxError + 512;
  // Every CPU's vectors have a minimum of int16, for which that half is counted from -2^15.
  const std::uint32_t first = stairs.phase(stairs.edge(outputs.min)) + kWindow + 0x80000000;
  const std::uint32_t step = stairs.phase(stairs.unit());
  Phases phases[4];
  Halves lowest[4];
  PLUMB_UNROLL (v, 4) {
    phases[v] = Phases{0, step, 2 * step, 3 * step} + (first + 4 * v * step);
    lowest[v] = std::bit_cast<Halves>(phases[v]);
  }
  const auto lesser = [](Halves a, Halves b) { return a < b ? a : b; };
  for (std::int32_t output = outputs.min + 16; output <= outputs.max; output += 16) {
    PLUMB_UNROLL (v, 4) {
      phases[v] += 16 * step;
      lowest[v] = lesser(lowest[v], std::bit_cast<Halves>(phases[v]));
    }
  }
  const Halves least = lesser(lesser(lowest[0], lowest[1]), lesser(lowest[2], lowest[3]));
  const auto close = std::bit_cast<Phases>(least) >> 16 == 0x8000;
  return (close[0] | close[1] | close[2] | close[3]) != 0;
}

// What to add to every numerator so that no edge is within kMaxError of a multiple of the
// mantissa. It moves no edge past such a multiple, so the thresholds stay.
std::optional<std::int64_t> safe_nudge(const Staircase& stairs, IntegerRange outputs) {
  if (!may_be_close(stairs, {outputs.min, std::min<std::int32_t>(outputs.max, 0)}) &&
      !may_be_close(stairs, {std::max<std::int32_t>(outputs.min, 1), outputs.max})) {
    return 0;
  }
  std::int64_t room_above = stairs.mantissa;
  std::int64_t room_below = stairs.mantissa;
  for (std::int32_t output = outputs.min; output <= outputs.max; ++output) {
    room_above = std::min(room_above, stairs.overshoot(stairs.edge(output)));
    room_below = std::min(room_below, stairs.mantissa - 1 - stairs.overshoot(stairs.edge(output)));
  }
  if (room_above + room_below <= 2 * kMaxError) return std::nullopt;
  return (room_below - room_above) / 2;
}

// For a channel with only two outputs. The result rounds up to 1 from x = 1.5 * 2^23, and would
// reach 2 only when x is 2^47.
FloatRescaling one_threshold(std::int64_t threshold) {
  constexpr float kBelowOne = 1 - 0x1p-23F;
  return {.origin = kUnitFloat * 3 / 2 - threshold,
          .slope = 0x1p-47F,
          .intercept = kBelowOne,
          .negative_intercept = kBelowOne};
}

// The offset of the result counts outputs from outputs.min.
std::optional<FloatRescaling> many_thresholds(const Staircase& stairs, IntegerRange sums,
                                              IntegerRange outputs) {
  const std::int64_t mantissa = stairs.mantissa;
  if (mantissa < 1 << 30 || stairs.bits > 53) return std::nullopt;
  const std::int64_t first =
      std::max<std::int64_t>(sums.min, stairs.threshold(outputs.min)) - kMargin;
  const std::int64_t last =
      std::min<std::int64_t>(sums.max, stairs.threshold(outputs.max + 1)) + kMargin;

  // Moving x by `origin` adds a whole `lift` to the outputs, and leaves the intercept a remainder.
  std::int64_t lift = 0;
  std::int64_t origin = 0;
  const auto binade = [&](std::int64_t sum) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>((sum + origin) * mantissa)));
  };
  const auto place_first_at = [&](std::int64_t x) {
    lift = (((x - first) * mantissa - stairs.addend) >> stairs.bits) + 1;
    origin = stairs.over_mantissa(lift * stairs.unit() + stairs.addend);
    return last + origin <= 2 * std::int64_t{kUnitFloat} && binade(first) == binade(last);
  };
  // If the thresholds straddle a power of two from the lowest x, start them just above that power.
  if (!place_first_at(kUnitFloat) &&
      !place_first_at(stairs.over_mantissa(std::int64_t{1} << binade(first)) + kMargin)) {
    return std::nullopt;
  }

  const std::optional<std::int64_t> nudge = safe_nudge(stairs, {outputs.min, outputs.max + 1});
  if (!nudge) return std::nullopt;

  const std::int64_t half_ulp = std::int64_t{1} << (binade(first) - 25);
  const std::int64_t remainder = lift * stairs.unit() - origin * mantissa - half_ulp + *nudge;
  const std::int64_t leading = (mantissa + 64) >> 7 << 7;  // Rounded to the 24 bits of a float32.
  return FloatRescaling{.origin = origin,
                        .slope = stairs.in_outputs(leading),
                        .slope_error = stairs.in_outputs(mantissa - leading),
                        .intercept = stairs.in_outputs(remainder + stairs.addend),
                        .negative_intercept = stairs.in_outputs(
                            remainder + (outputs.min < 0 ? stairs.negative_addend : stairs.addend)),
                        .offset = static_cast<std::int32_t>(-lift - outputs.min)};
}

// For a ratio of at most 1. It has a single return, so that its result is built in place.
std::optional<FloatRescaling> any_thresholds(Multiplier multiplier, IntegerRange sums,
                                             IntegerRange bounds) {
  const IntegerRange outputs = {bounds.clamp(rescale(sums.min, multiplier)),
                                bounds.clamp(rescale(sums.max, multiplier))};
  const Staircase stairs(multiplier);
  std::optional<FloatRescaling> found =
      outputs.min == outputs.max ? FloatRescaling{.origin = kUnitFloat - std::int64_t{sums.max}}
      : outputs.min + 1 == outputs.max ? one_threshold(stairs.threshold(outputs.max))
                                       : many_thresholds(stairs, sums, outputs);
  // Each 2^23 that the bits move doubles or halves x. It must stay normal, and its result an int32.
  const std::int64_t max_doublings = std::min<std::int32_t>(6 - multiplier.shift, 20);
  if (!found || sums.min + found->origin < -64 * std::int64_t{kUnitFloat} ||
      sums.max + found->origin > (1 + max_doublings) * kUnitFloat) {
    found.reset();
  } else {
    found->offset += outputs.min - bounds.min;
  }
  return found;
}

}  // namespace

std::optional<FloatRescaling> find_float_rescaling(Multiplier multiplier, IntegerRange sums,
                                                   IntegerRange bounds) {
  return multiplier.shift > 0 ? std::nullopt : any_thresholds(multiplier, sums, bounds);
}

}  // namespace plumb::inline vector
