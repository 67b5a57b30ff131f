// LOGISTIC and TANH in int16. Both interpolate one curve, since tanh(x) = 2 logistic(2x) - 1.
#include "kernels/reference/sigmoid.h"

#include <cstdlib>

#include "kernels/api/logistic_knots.h"
#include "kernels/reference/unary.h"

namespace plumb::reference {
namespace {

// How far the curve lies from one half, with the sign of x, in units of 2^-(16 + bits). Knots are
// 2^bits apart, and past the last the curve is `ceiling`.
std::int32_t logistic_above_half(SigmoidConstants c, std::int16_t value, int bits,
                                 std::int32_t ceiling) {
  const std::int64_t x =
      (std::int64_t{value} * c.multiplier + (std::int64_t{1} << c.shift >> 1)) >> c.shift;
  const std::int64_t knot = std::abs(x) >> bits;
  std::int32_t height = ceiling << bits;
  if (knot < 255) {
    const auto along = static_cast<std::int32_t>(std::abs(x) - (knot << bits));
    height =
        (kLogisticKnots[knot] << bits) + along * (kLogisticKnots[knot + 1] - kLogisticKnots[knot]);
  }
  const std::int32_t above_half = height - (32768 << bits);
  return x < 0 ? -above_half : above_half;
}

}  // namespace

std::int16_t logistic_q15(SigmoidConstants constants, std::int16_t x) {
  const std::int32_t above_half = logistic_above_half(constants, x, 9, 65534);
  return static_cast<std::int16_t>(16384 + rounding_shift_right(above_half, 10));
}

std::int16_t tanh_q15(SigmoidConstants constants, std::int16_t x) {
  const std::int32_t above_half = logistic_above_half(constants, x, 8, 65535);
  return static_cast<std::int16_t>(rounding_shift_right(above_half, 8));
}

void logistic_int16(const KernelCall& call) {
  const auto c = load<SigmoidConstants>(unary_constants(call));
  map_elements<std::int16_t>(call, [&](std::int16_t x) { return logistic_q15(c, x); });
}

void tanh_int16(const KernelCall& call) {
  const auto c = load<SigmoidConstants>(unary_constants(call));
  map_elements<std::int16_t>(call, [&](std::int16_t x) { return tanh_q15(c, x); });
}

}  // namespace plumb::reference
