// Finds and writes the padding around a convolution's input.
#pragma once

#include "kernels/api/conv.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

// A vector of stored inputs that stand for real zero. Only 8-bit types have a zero point.
PLUMB_INLINE U8 stored_padding(const ConvParams& p) {
  return splat<U8>(static_cast<std::uint8_t>(p.input_zero_point));
}

// Writes whole vectors until `bytes` are covered, so it may write up to a vector more.
template <class V>
PLUMB_INLINE void fill_vectors(std::byte* to, std::ptrdiff_t bytes, V value) {
  for (std::ptrdiff_t i = 0; i < bytes; i += kVectorBytes) {
    store_vector(to + i, value);
    asm("");  // Keeps the compiler from turning a short fill into a call of memset.
  }
}

// Of `count` positions that start at `first` and are `spacing` apart, the indices of those that lie
// in the input, and not in its padding.
PLUMB_INLINE Range unpadded(const WindowAxis& axis, std::int32_t first, std::int32_t spacing,
                            std::int32_t count) {
  const auto first_at_or_after = [&](std::int32_t bound) {
    if (first >= bound) return std::int32_t{0};
    if (first + std::int64_t{count - 1} * spacing < bound) return count;
    return spacing == 1 ? bound - first : divide_up(bound - first, spacing);
  };
  return {first_at_or_after(0), first_at_or_after(axis.input)};
}

}  // namespace plumb::PLUMB_ISA
