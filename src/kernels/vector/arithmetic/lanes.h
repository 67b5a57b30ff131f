// Integer and float arithmetic across lanes, for the kernels of simd/arithmetic.h.
//
// Beside the vector layer, each instruction set supplies:
//   square_root(v)                    correctly rounded
//   multiply_small(a, b)              a * b, for I32 whose values fit in int16
//   gather_words(table, indices)      of int32
//   narrow_with_offset<T>(v, offset)  four I32 plus an I16, in order and saturated, as bytes
//   LinearSum(constants)(a, b)        LinearSumConstants' formula on U8, saturated but not clamped
//   ByteLookup(table)(bytes)          of 256 entries
#pragma once

#include <limits>

#include "core/fixed_point.h"
#include "kernels/vector/isa/vector.h"

#if defined(__aarch64__)
#include "kernels/vector/isa/neon/arithmetic.h"
#else
#include "kernels/vector/isa/x86/arithmetic.h"
#endif

namespace plumb::PLUMB_ISA {

// Calls `visit` with a zero of a quantized type.
template <class Visit>
PLUMB_INLINE void with_quantized_type(DType type, const Visit& visit) {
  if (type == DType::int8) return visit(std::int8_t{});
  if (type == DType::uint8) return visit(std::uint8_t{});
  return visit(std::int16_t{});
}

// Leaves in every lane the result of combining all of them.
template <int kDistance = kLanes / 2, class V, class Combine>
PLUMB_INLINE V fold_lanes(V vector, const Combine& combine) {
  const V swapped = [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(vector, vector, (kLane ^ kDistance)...);
  }
  (std::make_integer_sequence<int, kLanes>());
  if constexpr (kDistance == 1) {
    return combine(vector, swapped);
  } else {
    return fold_lanes<kDistance / 2>(combine(vector, swapped), combine);
  }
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
  I32 rounds_down_below_;
  std::int32_t mantissa_;
};

// Turns steps from the zero point into stored values of a quantized type.
template <class T>
class StoredValues {
 public:
  // How many I32 fill a vector of T.
  static constexpr int kParts = 4 / sizeof(T);

  // An int16 has no zero point.
  StoredValues(std::int32_t zero_point, IntegerRange bounds)
      : zero_point_(splat<I16>(static_cast<std::int16_t>(zero_point))),
        lower_(splat<Bound>(static_cast<LaneOf<Bound>>(bounds.min))),
        upper_(splat<Bound>(static_cast<LaneOf<Bound>>(bounds.max))) {}

  // Stores one vector, made of steps(0) to steps(kParts - 1).
  template <class Steps>
  PLUMB_INLINE void store_all(std::byte* output, const Steps& steps) const {
    if constexpr (sizeof(T) == 1) {
      store_vector(output, to_bytes({steps(0), steps(1), steps(2), steps(3)}));
    } else {
      const Shorts parts[] = {to_shorts(steps(0)), to_shorts(steps(1))};
      std::memcpy(output, parts, sizeof parts);
    }
  }

  // Stores the first `count` lanes.
  PLUMB_INLINE void store_part(std::byte* output, I32 steps, std::int32_t count) const {
    if constexpr (sizeof(T) == 1) {
      store_first(output, slice<16, 0>(to_bytes({steps, steps, steps, steps})), count);
    } else {
      store_first(output, to_shorts(steps), count * 2);
    }
  }

 private:
  using Bound = std::conditional_t<sizeof(T) == 1, Vector<T>, I32>;
  using Shorts = Vector<std::int16_t, kVectorBytes / 2>;

  [[nodiscard]] PLUMB_INLINE Bound to_bytes(const I32 (&steps)[4]) const {
    return min(max(as<Bound>(narrow_with_offset<T>(steps, zero_point_)), lower_), upper_);
  }

  [[nodiscard]] PLUMB_INLINE Shorts to_shorts(I32 steps) const {
    return convert<Shorts>(min(max(steps, lower_), upper_));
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

// A copy of the last few bytes of an array, padded with zeros to kBytes.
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
