// What the elementwise, pooling and reducing kernels share: arithmetic on the lanes of a vector,
// and ways to load and store quantized values.
#pragma once

#include <limits>

#include "core/fixed_point.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

// Calls `visit` with a zero of a quantized type.
template <class Visit>
PLUMB_INLINE void with_quantized_type(DType type, const Visit& visit) {
  if (type == DType::int8) return visit(std::int8_t{});
  if (type == DType::uint8) return visit(std::uint8_t{});
  return visit(std::int16_t{});
}

// Combines all the lanes, and leaves the result in each. Every round combines lanes that are
// kDistance apart.
template <int kDistance = kLanes / 2, class V, class Combine>
PLUMB_INLINE V reduce_lanes(V vector, const Combine& combine) {
  const V swapped = [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(vector, vector, (kLane ^ kDistance)...);
  }
  (std::make_integer_sequence<int, kLanes>());
  if constexpr (kDistance == 1) {
    return combine(vector, swapped);
  } else {
    return reduce_lanes<kDistance / 2>(combine(vector, swapped), combine);
  }
}

// Covers `length` floats with calls of `visit(offset, count, is_inside)`, each for one vector. The
// first two are in bytes, and `is_inside` marks the lanes that the last vector fills.
template <class Visit>
PLUMB_INLINE void for_each_float_vector(std::int32_t length, const Visit& visit) {
  const std::int32_t bytes = length * 4;
  std::int32_t offset = 0;
  for (; bytes - offset >= kVectorBytes; offset += kVectorBytes)
    visit(offset, kVectorBytes, ~I32{});
  if (offset < bytes) visit(offset, bytes - offset, kLaneNumbers * 4 < bytes - offset);
}

inline constexpr std::uint32_t kFloatSign = 0x80000000;

PLUMB_INLINE F32 magnitude_of(F32 values) { return as<F32>(as<U32>(values) & ~kFloatSign); }

// For a magnitude whose sign bit is clear.
PLUMB_INLINE F32 with_sign_of(F32 magnitude, F32 values) {
  return as<F32>(as<U32>(magnitude) | (as<U32>(values) & kFloatSign));
}

// `rescale` of each lane, for values of at most 2^30 in magnitude.
class LaneRescaler {
 public:
  explicit LaneRescaler(Multiplier multiplier)
      : left_(splat<U32>(multiplier.shift > 0 ? multiplier.shift : 0)),
        right_(as<I32>(left_) - multiplier.shift),
        half_(as<I32>(splat<U32>(1) << as<U32>(right_) >> 1)),
        rounds_down_below_(
            splat<I32>(multiplier.shift < 0 ? 0 : std::numeric_limits<std::int32_t>::min())),
        mantissa_(multiplier.mantissa) {}

  PLUMB_INLINE I32 operator()(I32 values) const {
    const I32 product = multiply_fraction(as<I32>(as<U32>(values) << left_), splat<I32>(mantissa_));
    const I32 rounded = product + half_;
    return (product < rounds_down_below_ ? rounded - 1 : rounded) >> right_;
  }

 private:
  U32 left_;
  I32 right_;
  I32 half_;
  I32 rounds_down_below_;  // Ties go away from zero, but without a shift there are none.
  std::int32_t mantissa_;
};

// Stores a quantized type. It takes *levels*, which are quantized values less their zero point, and
// adds the zero point, clamps and narrows them.
template <class T>
class StoredValues {
 public:
  // How many I32 fill a vector of T.
  static constexpr int kParts = 4 / sizeof(T);

  // For int16, the zero point is always 0, and is not added.
  StoredValues(std::int32_t zero_point, IntegerRange bounds)
      : zero_point_(splat<I16>(static_cast<std::int16_t>(zero_point))),
        lower_(splat<Bound>(static_cast<LaneOf<Bound>>(bounds.min))),
        upper_(splat<Bound>(static_cast<LaneOf<Bound>>(bounds.max))) {}

  // Stores one vector, made of levels(0) to levels(kParts - 1).
  template <class Levels>
  PLUMB_INLINE void store_all(std::byte* output, const Levels& levels) const {
    if constexpr (sizeof(T) == 1) {
      store_vector(output, to_bytes({levels(0), levels(1), levels(2), levels(3)}));
    } else {
      const Shorts parts[] = {to_shorts(levels(0)), to_shorts(levels(1))};
      std::memcpy(output, parts, sizeof parts);
    }
  }

  // Stores the first `count` lanes.
  PLUMB_INLINE void store_part(std::byte* output, I32 levels, std::int32_t count) const {
    if constexpr (sizeof(T) == 1) {
      store_first(output, slice<16, 0>(to_bytes({levels, levels, levels, levels})), count);
    } else {
      store_first(output, to_shorts(levels), count * 2);
    }
  }

 private:
  using Bound = std::conditional_t<sizeof(T) == 1, Vector<T>, I32>;
  using Shorts = Vector<std::int16_t, kVectorBytes / 2>;

  [[nodiscard]] PLUMB_INLINE Bound to_bytes(const I32 (&levels)[4]) const {
    return min(max(as<Bound>(narrow_with_offset<T>(levels, zero_point_)), lower_), upper_);
  }

  [[nodiscard]] PLUMB_INLINE Shorts to_shorts(I32 levels) const {
    return convert<Shorts>(min(max(levels, lower_), upper_));
  }

  I16 zero_point_;
  Bound lower_;
  Bound upper_;
};

// Lanes kLanes * part onwards of an array of T.
template <class T>
PLUMB_INLINE I32 load_part(const std::byte* bytes, int part) {
  return load_widened<T>(bytes + part * kLanes * sizeof(T));
}

// A copy of the last few bytes of an array, padded with zeros to kBytes. It lets a loop over whole
// vectors also do the end of the array, without touching a byte beyond it.
template <int kBytes>
struct PaddedTail {
  static constexpr int kVectors = (kBytes + kVectorBytes - 1) / kVectorBytes;

  PLUMB_INLINE PaddedTail() = default;

  PLUMB_INLINE PaddedTail(const std::byte* from, std::ptrdiff_t count) {
    for (int k = 0; k < kVectors; ++k, count -= kVectorBytes) {
      store_vector(bytes + k * kVectorBytes,
                   count > 0 ? load_first<U8>(from + k * kVectorBytes, count) : U8{});
    }
  }

  PLUMB_INLINE void copy_to(std::byte* to, std::ptrdiff_t count) const {
    for (int k = 0; k < kVectors && count > 0; ++k, count -= kVectorBytes) {
      store_first(to + k * kVectorBytes, load_vector<U8>(bytes + k * kVectorBytes), count);
    }
  }

  alignas(kVectorBytes) std::byte bytes[kVectors * kVectorBytes];
};

}  // namespace plumb::PLUMB_ISA
