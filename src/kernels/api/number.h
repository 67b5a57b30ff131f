// One element at a time, for kernels that learn its type from their parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/bytes.h"
#include "core/compiler.h"
#include "core/dtype.h"

namespace plumb::inline kernels {

// Inclusive bounds on a float.
struct RealRange {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  // NaN stays NaN.
  [[nodiscard]] constexpr float clamp(float value) const {
    return std::min(std::max(value, min), max);
  }
};

// As in TFLite, ADD, SUB, MUL and DIV keep their results within these. A kernel that stands for
// such operators must too.
inline constexpr RealRange kFiniteFloats = {std::numeric_limits<float>::lowest(),
                                            std::numeric_limits<float>::max()};

// Rounds towards zero and saturates. NaN becomes the lowest value.
template <class Integer>
constexpr Integer saturating_cast(float value) {
  using Limits = std::numeric_limits<Integer>;
  if (value >= static_cast<float>(Limits::max())) return Limits::max();
  return value > static_cast<float>(Limits::min()) ? static_cast<Integer>(value) : Limits::min();
}

// For a quantized type or int32.
PLUMB_INLINE std::int32_t load_integer(DType type, const std::byte* bytes,
                                       std::ptrdiff_t index = 0) {
  if (type == DType::int8) return load<std::int8_t>(bytes, index);
  if (type == DType::uint8) return load<std::uint8_t>(bytes, index);
  if (type == DType::int16) return load<std::int16_t>(bytes, index);
  return load<std::int32_t>(bytes, index);
}

// For a quantized type, and a value within its range.
PLUMB_INLINE void store_integer(DType type, std::byte* bytes, std::ptrdiff_t index,
                                std::int32_t value) {
  if (type == DType::int16) return store(bytes, index, static_cast<std::int16_t>(value));
  store(bytes, index, static_cast<std::uint8_t>(value));
}

// XOR with this turns a byte of an 8-bit type into its distance from the type's lowest value.
constexpr std::uint8_t sign_flip(DType type) { return type == DType::int8 ? 0x80 : 0; }

// Calls `visit` with a zero of the integer type that stores `type`.
template <class Visit>
void with_integer_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::int8:
      return visit(std::int8_t{});
    case DType::int16:
      return visit(std::int16_t{});
    case DType::int32:
      return visit(std::int32_t{});
    case DType::int64:
      return visit(std::int64_t{});
    default:
      return visit(std::uint8_t{});
  }
}

}  // namespace plumb::inline kernels
