// How the Cortex-M kernels turn a 32-bit sum into an int8, and the constants that it takes.
#pragma once

#include <cstdint>

#include "core/fixed_point.h"

namespace plumb::cortex_m {

// The cheapest instruction sequence that is exact for a whole layer, from the cheapest.
enum class Finish : std::int32_t {
  // As `plain`, and the zero point is -128. Negative sums saturate, so their ties do not matter.
  rectified,
  // Every ratio is below a half and has a mantissa of 31 bits, and the bounds are int8's own.
  plain,
  general,
};

// Whether a channel needs no more than Finish::plain.
constexpr bool is_plain(Multiplier ratio) {
  return ratio.mantissa == 0 || (ratio.shift < 0 && ratio.mantissa >= 1 << 30);
}

// An instruction that shifts by a register reads only its low byte, so one word holds both shifts.
struct Scaling {
  std::int32_t mantissa = 0;
  std::int8_t right = 0;
  std::int8_t unused = 0;
  std::int8_t left = 0;
  std::int8_t rounds = 0;  // Negative if `right` is not zero, which makes the word's sign a mask.
};

constexpr Scaling scaling_of(Multiplier ratio) {
  if (ratio.shift >= 0) return {ratio.mantissa, 0, 0, static_cast<std::int8_t>(ratio.shift), 0};
  return {ratio.mantissa, static_cast<std::int8_t>(-ratio.shift), 0, 0, -1};
}

// Helium shifts right by a negative count.
constexpr Scaling helium_scaling(Multiplier ratio) {
  Scaling scaling = scaling_of(ratio);
  scaling.right = static_cast<std::int8_t>(-scaling.right);
  return scaling;
}

// `smmlar` rounds at bit 32, so it needs twice the mantissa. That wraps to 2M - 2^32, and giving
// the sum as the addend too puts the missing sum * 2^32 back. A ratio of zero shifts everything
// out.
constexpr Scaling dsp_scaling(Multiplier ratio, Finish finish) {
  if (finish == Finish::general) return scaling_of(ratio);
  Scaling scaling = scaling_of(ratio.mantissa == 0 ? Multiplier{1 << 30, -32} : ratio);
  scaling.mantissa = wrapping_add(scaling.mantissa, scaling.mantissa);
  return scaling;
}

struct OutputRange {
  std::int32_t zero_point = 0;
  IntegerRange bounds = {};
};

}  // namespace plumb::cortex_m
