// What the vector kernels of the cells and of SVDF share.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/api/recurrent.h"
#include "kernels/vector/arithmetic/lanes.h"
#include "kernels/vector/arithmetic/sigmoid.h"

namespace plumb::PLUMB_ISA {

// Covers `count` elements, at least kLanes, with calls of `write(first, compute(first))`. The last
// vector may overlap the one before. It is computed first, so a result may take an input's place.
template <class Compute, class Write>
PLUMB_INLINE void cover_with_vectors(std::int32_t count, const Compute& compute,
                                     const Write& write) {
  const std::int32_t last = count - kLanes;
  const auto last_result = compute(last);
  for (std::int32_t first = 0; first < last; first += kLanes) write(first, compute(first));
  write(last, last_result);
}

// Adds up `compute(first)` over `count` elements, at least kLanes, in the lanes of a vector.
template <class Compute>
PLUMB_INLINE auto add_vectors(std::int32_t count, const Compute& compute) {
  const std::int32_t last = count - kLanes;
  auto sum = compute(last);
  sum = kLaneNumbers < (-count & (kLanes - 1)) ? decltype(sum){} : sum;
  for (std::int32_t first = 0; first < last; first += kLanes) sum += compute(first);
  return sum;
}

// kLanes 32-bit elements of an array, from the one at `first`.
template <class V>
PLUMB_INLINE V load_lanes(const std::byte* array, std::ptrdiff_t first) {
  return load_vector<V>(array + first * 4);
}

PLUMB_INLINE void store_lanes(std::byte* array, std::ptrdiff_t first, F32 values) {
  store_vector(array + first * 4, values);
}

// For values within the range of T.
template <class T>
PLUMB_INLINE void store_narrowed(std::byte* array, std::ptrdiff_t first, I32 values) {
  if constexpr (sizeof(T) == 1) {
    const U8 bytes = narrow_with_offset<T>({values, values, values, values}, I16{});
    std::memcpy(array + first, &bytes, kLanes);
  } else {
    store_vector(array + first * 2, convert<Vector<T, kVectorBytes / 2>>(values));
  }
}

PLUMB_INLINE I32 clamp_lanes(I32 values, IntegerRange bounds) {
  return min(max(values, splat<I32>(bounds.min)), splat<I32>(bounds.max));
}

// `rescale` of each lane, plus a zero point, within `bounds`. Unlike LaneRescaler it takes any
// int32, as a raw sum may be.
PLUMB_INLINE I32 requantize_lanes(I32 sums, Multiplier multiplier, IntegerRange bounds,
                                  std::int32_t zero_point = 0) {
  const std::int32_t left = multiplier.shift > 0 ? multiplier.shift : 0;
  const std::int32_t right = left - multiplier.shift;
  const auto dropped = static_cast<std::int32_t>((1U << right) - 1);
  const I32 product =
      multiply_fraction(as<I32>(as<U32>(sums) << left), splat<I32>(multiplier.mantissa));
  // A comparison that holds gives -1. A tie rounds up only if the product is not negative.
  const I32 rounded = (product >> right) - ((product & dropped) > (dropped >> 1) - (product < 0));
  return clamp_lanes(rounded, {bounds.min - zero_point, bounds.max - zero_point}) + zero_point;
}

PLUMB_INLINE F32 evaluate(const CellFunction& function, F32 x) {
  if (PLUMB_LIKELY(function.kind == CellFunction::Kind::tanh)) return tanh_lanes(x);
  if (function.kind == CellFunction::Kind::sign_bit) return convert<F32>(as<I32>(as<U32>(x) >> 31));
  return clamp(x, splat<F32>(function.bounds.min), splat<F32>(function.bounds.max));
}

}  // namespace plumb::PLUMB_ISA
