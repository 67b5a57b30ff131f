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

// `rescale` written as one division: (sum * mantissa + addend) >> bits. Sums below zero take
// another addend. The *edge* of an output is what sum * mantissa must reach to give it.
struct Staircase {
  explicit Staircase(Multiplier multiplier)
      : mantissa(multiplier.mantissa),
        bits(31 - multiplier.shift),
        addend((1 << 30) + (bits > 31 ? unit() / 2 : 0)),
        negative_addend(addend - (bits > 31 ? std::int64_t{1} << 31 : 0)),
        reciprocal(1.0 / std::max<std::int32_t>(multiplier.mantissa, 1)) {}

  [[nodiscard]] std::int64_t unit() const { return std::int64_t{1} << bits; }

  [[nodiscard]] std::int64_t edge(std::int64_t output) const {
    return output * unit() - (output > 0 ? addend : negative_addend);
  }

  // The quotient, rounded up. It is an estimate and a correction, because a 64-bit division would
  // take most of the time that packing a small filter does.
  [[nodiscard]] std::int64_t over_mantissa(std::int64_t dividend) const {
    const auto estimate = static_cast<std::int64_t>(static_cast<double>(dividend) * reciprocal);
    const std::int64_t excess = estimate * mantissa - dividend;
    return estimate + (excess < 0 ? 1 : 0) + (excess < -mantissa ? 1 : 0) -
           (excess >= mantissa ? 1 : 0);
  }

  // The smallest sum that gives this output or more.
  [[nodiscard]] std::int64_t threshold(std::int64_t output) const {
    return over_mantissa(edge(output));
  }

  // How far the next multiple of the mantissa lies above a value.
  [[nodiscard]] std::int64_t overshoot(std::int64_t value) const {
    return over_mantissa(value) * mantissa - value;
  }

  // A quick test that errs towards true. It is false only if no edge of these outputs, which must
  // all have one sign, is within kMaxError of a multiple of the mantissa.
  [[nodiscard]] bool may_be_close(IntegerRange outputs) const {
    if (outputs.min > outputs.max) return false;
    // Positions are fractions of a sum in 32 bits, which wrap and vectorize. A unit of the
    // numerator is at most four of theirs, and they drift by up to one for each output, so the
    // window allows for both.
    constexpr std::uint32_t kWindow = 4 * kMaxError + 512;
    const auto fraction = [&](std::int64_t value) {
      return static_cast<std::uint32_t>(
          static_cast<std::int64_t>(static_cast<double>(overshoot(value)) * reciprocal * 0x1p32));
    };
    const std::uint32_t stride = fraction(unit());
    std::uint32_t position = fraction(edge(outputs.min)) + kWindow;
    std::uint32_t close = 0;
    PLUMB_UNROLL_BY(2)
    for (std::int32_t output = outputs.min; output <= outputs.max; ++output, position += stride) {
      close += position < 2 * kWindow ? 1 : 0;
    }
    return close != 0;
  }

  // What to add to every numerator so that no edge is within kMaxError of a multiple of the
  // mantissa. It moves no edge past such a multiple, so the thresholds stay.
  [[nodiscard]] std::optional<std::int64_t> safe_nudge(IntegerRange outputs) const {
    if (!may_be_close({outputs.min, std::min<std::int32_t>(outputs.max, 0)}) &&
        !may_be_close({std::max<std::int32_t>(outputs.min, 1), outputs.max})) {
      return 0;
    }
    std::int64_t room_above = mantissa;
    std::int64_t room_below = mantissa;
    for (std::int32_t output = outputs.min; output <= outputs.max; ++output) {
      room_above = std::min(room_above, overshoot(edge(output)));
      room_below = std::min(room_below, mantissa - 1 - overshoot(edge(output)));
    }
    if (room_above + room_below <= 2 * kMaxError) return std::nullopt;
    return (room_below - room_above) / 2;
  }

  std::int64_t mantissa;
  std::int32_t bits;
  std::int64_t addend;
  std::int64_t negative_addend;
  double reciprocal;
};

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

  const std::optional<std::int64_t> nudge = stairs.safe_nudge({outputs.min, outputs.max + 1});
  if (!nudge) return std::nullopt;

  const std::int64_t half_ulp = std::int64_t{1} << (binade(first) - 25);
  const std::int64_t remainder = lift * stairs.unit() - origin * mantissa - half_ulp + *nudge;
  const auto scale = std::bit_cast<float>(std::uint32_t(127 - stairs.bits) << 23);
  const auto scaled = [scale](std::int64_t value) { return static_cast<float>(value) * scale; };
  const std::int64_t leading = (mantissa + 64) >> 7 << 7;  // Rounded to the 24 bits of a float32.
  return FloatRescaling{.origin = origin,
                        .slope = scaled(leading),
                        .slope_error = scaled(mantissa - leading),
                        .intercept = scaled(remainder + stairs.addend),
                        .negative_intercept = scaled(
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
