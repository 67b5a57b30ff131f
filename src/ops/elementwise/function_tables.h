// Quantized functions of one element as tables, rounded at the same places as TFLite's.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/api/unary.h"
#include "plumb/result.h"

namespace plumb::ops {

struct UnaryScales {
  DType type = DType::int8;
  Affine input = {};
  Affine output = {};
};

// Dequantizes, evaluates in float, and quantizes.
ByteTable sampled_byte_table(const UnaryScales& scales, FunctionConstants function);

// These two are defined in fixed point.
Result<ByteTable> hard_swish_table(const UnaryScales& scales);
ByteTable rsqrt_table(const UnaryScales& scales);

// Samples `function` of scale * (stored - zero_point), in the precision of Real. Each knot is moved
// by half of the error at the middle of the step that follows it.
template <class Real, class Function>
Int16Table sampled_int16_table(Real scale, std::int32_t zero_point, Real output_scale,
                               const Function& function) {
  constexpr IntegerRange kRange = range_of(DType::int16);
  const Real first = scale * static_cast<Real>(kRange.min - zero_point);
  const Real last = scale * static_cast<Real>(kRange.max - zero_point);
  const Real step = (last - first) / Int16Table::kSteps;
  const Real gain = 65536 / (output_scale * kRange.max - output_scale * kRange.min);
  const auto to_stored = [](Real value) {
    return saturating_cast<std::int16_t>(static_cast<float>(value));
  };

  Int16Table table;
  for (std::int32_t i = 0; i < Int16Table::kSteps; ++i) {
    const Real x = first + static_cast<Real>(i) * step;
    const Real knot = std::round(function(x) * gain);
    const Real next = function(first + static_cast<Real>(i + 1) * step) * gain;
    const Real error = std::round((next + knot) / 2) - std::round(function(x + step / 2) * gain);
    // Where the function overflows, the error means nothing and the knot only saturates.
    table.results[i] = to_stored(std::isfinite(error) ? knot - std::round(error / 2) : knot);
  }
  table.results[Int16Table::kSteps] = to_stored(std::round(function(last) * gain));
  return table;
}

// exp(x) in Q0.31, for x <= 0 in Q5.26.
std::int32_t fixed_point_exp(std::int32_t x);

}  // namespace plumb::ops
