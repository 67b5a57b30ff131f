// Sizes, and access to memory that need not be aligned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/compiler.h"

namespace plumb {

// No tensor, packed filter or arena is larger, so offsets within one fit in 32 signed bits.
inline constexpr std::int64_t kMaxBytes = std::numeric_limits<std::int32_t>::max();

inline constexpr std::int32_t kCacheLine = 64;

// For a dividend that is not negative.
template <class T, class U>
constexpr T divide_up(T dividend, U divisor) {
  return static_cast<T>(dividend / divisor + (dividend % divisor != 0));
}

template <class T, class U>
constexpr T round_up(T value, U multiple) {
  return static_cast<T>(divide_up(value, multiple) * multiple);
}

// A product of non-negative sizes that stops just above kMaxBytes, so that it cannot overflow.
template <class... Sizes>
constexpr std::int64_t capped_product(Sizes... sizes) {
  constexpr auto cap = [](std::int64_t size) { return size > kMaxBytes ? kMaxBytes + 1 : size; };
  std::int64_t product = 1;
  ((product = cap(product * cap(static_cast<std::int64_t>(sizes)))), ...);
  return product;
}

// Element `index` of an array of T that starts at `bytes`.
template <class T>
PLUMB_INLINE T load(const std::byte* bytes, std::ptrdiff_t index = 0) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes + index * std::ptrdiff_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
PLUMB_INLINE void store(std::byte* bytes, std::ptrdiff_t index, const T& value) {
  std::memcpy(bytes + index * std::ptrdiff_t{sizeof(T)}, &value, sizeof(T));
}

PLUMB_INLINE std::byte* align_up(std::byte* bytes, std::uintptr_t alignment) {
  return bytes + (-reinterpret_cast<std::uintptr_t>(bytes) & (alignment - 1));
}

}  // namespace plumb
