// load_first and store_first, for an instruction set that has no byte masks.
#pragma once

#include "kernels/vector/isa/vector_types.h"

namespace plumb::PLUMB_ISA {

// Copies fewer than kLimit bytes, a power of two. Two moves of one size, which may overlap, cover
// any count from that size up to twice it.
template <int kLimit>
PLUMB_INLINE void copy_first(void* to, const void* from, std::ptrdiff_t count) {
  constexpr int kMove = kLimit / 2;
  if (count >= kMove && count < kLimit) {
    std::memcpy(to, from, kMove);
    std::memcpy(static_cast<std::byte*>(to) + (count - kMove),
                static_cast<const std::byte*>(from) + (count - kMove), kMove);
  } else if constexpr (kMove > 1) {
    copy_first<kMove>(to, from, count);
  }
}

template <class V>
PLUMB_INLINE V load_first(const std::byte* bytes, std::ptrdiff_t count) {
  if (count >= std::ptrdiff_t{sizeof(V)}) return load_vector<V>(bytes);
  V vector = {};
  copy_first<sizeof(V)>(&vector, bytes, count);
  return vector;
}

template <class V>
PLUMB_INLINE void store_first(std::byte* bytes, V vector, std::ptrdiff_t count) {
  if (count >= std::ptrdiff_t{sizeof(V)}) return store_vector(bytes, vector);
  const V spilled = vector;
  copy_first<sizeof(V)>(bytes, &spilled, count);
}

}  // namespace plumb::PLUMB_ISA
