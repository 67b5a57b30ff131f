#include "kernels/reference/unary.h"

#include <cmath>
#include <numbers>

namespace plumb::reference {
namespace {

float gelu_by_tanh(float x) {
  constexpr auto kRootOfTwoOverPi =
      static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return 0.5F * x * (1 + std::tanh(kRootOfTwoOverPi * (x + 0.044715F * x * x * x)));
}

}  // namespace

float logistic(float x) {
  // Below this, 1 + exp(x) is nearly 1, and exp(-x) is on its way to overflow.
  constexpr float kTail = -9;
  return x < kTail ? std::exp(x) : 1 / (1 + std::exp(-x));
}

float evaluate(FunctionConstants constants, float x) {
  switch (constants.function) {
    case UnaryFunction::abs:
      return std::abs(x);
    case UnaryFunction::elu:
      return x < 0 ? std::expm1(x) : x;
    case UnaryFunction::exp:
      return std::exp(x);
    case UnaryFunction::gelu:
      return 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2));
    case UnaryFunction::gelu_by_tanh:
      return gelu_by_tanh(x);
    case UnaryFunction::hard_swish:
      return x * RealRange{0, 6}.clamp(x + 3) / 6;
    case UnaryFunction::leaky_relu:
      return x > 0 ? x : x * constants.alpha;
    case UnaryFunction::log:
      return std::log(x);
    case UnaryFunction::logistic:
      return logistic(x);
    case UnaryFunction::neg:
      return -x;
    case UnaryFunction::rsqrt:
      return 1 / std::sqrt(x);
    case UnaryFunction::sqrt:
      return std::sqrt(x);
    case UnaryFunction::square:
      return x * x;
    case UnaryFunction::swish:
      return kFiniteFloats.clamp(x * logistic(x));
    case UnaryFunction::tanh:
      return std::tanh(x);
  }
  return x;
}

void function_float(const KernelCall& call) {
  const auto constants = load<FunctionConstants>(unary_constants(call));
  map_elements<float>(call, [&](float x) { return evaluate(constants, x); });
}

void function_integer(const KernelCall& call) {
  const UnaryFunction function = load<FunctionConstants>(unary_constants(call)).function;
  with_integer_type(unary_items(call).input, [&]<class T>(T) {
    map_elements<T>(call, [&](T x) {
      const bool negate = function == UnaryFunction::neg || std::int64_t{x} < 0;
      return negate ? static_cast<T>(-static_cast<std::uint64_t>(x)) : x;
    });
  });
}

void clamp_float(const KernelCall& call) {
  const auto bounds = load<RealRange>(unary_constants(call));
  map_elements<float>(call, [&](float x) { return bounds.clamp(x); });
}

void requantize(const KernelCall& call) {
  const Items items = unary_items(call);
  const auto c = load<RescaleConstants>(unary_constants(call));
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    const std::int32_t x = load_integer(items.input, input) - c.input_zero_point;
    const std::int64_t steps = rescale(x, x < 0 ? c.negative : c.positive);
    const std::int32_t result = c.bounds.clamp(steps + c.output_zero_point);
    if (items.output == DType::int32) return store(output, 0, result);
    store_integer(items.output, output, 0, result);
  });
}

void lookup_8bit(const KernelCall& call) {
  const std::byte* table = unary_constants(call);
  map_elements<std::uint8_t>(call, [&](std::uint8_t x) { return table[x]; });
}

void lookup_int16(const KernelCall& call) {
  const std::byte* table = unary_constants(call);
  map_elements<std::int16_t>(call, [&](std::int16_t x) { return Int16Table::at(table, x); });
}

}  // namespace plumb::reference
