#include "kernels/reference/math_functions.h"

#include <cmath>

namespace plumb::reference {
namespace {

float round_to_even(float x) {
  const float below = std::floor(x);
  const float rest = x - below;
  return rest < 0.5F || (rest == 0.5F && std::fmod(below, 2.0F) == 0) ? below : below + 1;
}

template <class T>
T sign_of(T x) {
  if (x > 0) return 1;
  return x < 0 ? -1 : 0;
}

// Turns the remainder of a division that rounds towards zero into that of one that rounds down.
template <class T>
T floored_remainder(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

// Modulo 2^32, by repeated squaring.
std::uint32_t wrapping_power(std::uint32_t base, std::int32_t exponent) {
  std::uint32_t result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

}  // namespace

void ceil_float(const KernelCall& call) {
  map_elements<float>(call, [](float x) { return std::ceil(x); });
}

void cos_float(const KernelCall& call) {
  map_elements<float>(call, [](float x) { return std::cos(x); });
}

void floor_float(const KernelCall& call) {
  map_elements<float>(call, [](float x) { return std::floor(x); });
}

void round_float(const KernelCall& call) { map_elements<float>(call, round_to_even); }

void sign(const KernelCall& call) {
  if (unary_items(call).input == DType::float32) return map_elements<float>(call, sign_of<float>);
  map_elements<std::int32_t>(call, sign_of<std::int32_t>);
}

void sin_float(const KernelCall& call) {
  map_elements<float>(call, [](float x) { return std::sin(x); });
}

void atan2_float(const KernelCall& call) {
  map_pairs<float>(call, [](float y, float x) { return std::atan2(y, x); });
}

void floor_mod(const KernelCall& call) {
  if (binary_type(call) == DType::float32) {
    return map_pairs<float>(call,
                            [](float a, float b) { return floored_remainder(std::fmod(a, b), b); });
  }
  with_integer_type(binary_type(call), [&]<class T>(T) {
    map_pairs<T>(call, [&](std::int64_t a, std::int64_t b) {
      if (b == 0) *call.bad_data = true;
      // The lowest int64 divided by -1 would overflow.
      return b == 0 || b == -1 ? 0 : floored_remainder(a % b, b);
    });
  });
}

void power(const KernelCall& call) {
  if (binary_type(call) == DType::float32) {
    return map_pairs<float>(call, [](float a, float b) { return std::pow(a, b); });
  }
  map_pairs<std::int32_t>(call, [&](std::int32_t base, std::int32_t exponent) {
    if (exponent < 0) *call.bad_data = true;
    return wrapping_power(base, exponent);
  });
}

}  // namespace plumb::reference
