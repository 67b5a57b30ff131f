// Facts about element types.
#pragma once

#include <cstdint>
#include <limits>

#include "plumb/types.h"

namespace plumb {

constexpr bool is_float(DType type) { return type == DType::float32 || type == DType::float16; }
constexpr bool is_8bit(DType type) { return type == DType::int8 || type == DType::uint8; }

// The type of the numbers that an element is made of.
constexpr DType scalar_type(DType type) { return type == DType::complex64 ? DType::float32 : type; }

// The types in which quantized activations are stored.
constexpr bool is_quantized(DType type) { return is_8bit(type) || type == DType::int16; }

// Inclusive bounds.
struct IntegerRange {
  std::int32_t min;
  std::int32_t max;

  [[nodiscard]] constexpr bool contains(std::int64_t value) const {
    return min <= value && value <= max;
  }
  [[nodiscard]] constexpr std::int32_t clamp(std::int64_t value) const {
    return value < min ? min : value > max ? max : static_cast<std::int32_t>(value);
  }
};

// For a quantized type; any other gets int32's range.
constexpr IntegerRange range_of(DType type) {
  switch (type) {
    case DType::int8:
      return {-128, 127};
    case DType::uint8:
      return {0, 255};
    case DType::int16:
      return {-32768, 32767};
    default:
      return {std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()};
  }
}

}  // namespace plumb
