// The primitives that are particular to AVX-512 F, BW, DQ and VL. See isa/vector.h for the
// contracts, and x86/vector.h for pack order.
#pragma once

#include <immintrin.h>

#include "kernels/vector/isa/vector_types.h"

namespace plumb::PLUMB_ISA {

// A vector as the integer intrinsics take it.
template <class V>
PLUMB_INLINE __m512i raw(V vector) {
  return as<__m512i>(vector);
}

// A mask of the first `count` bytes.
PLUMB_INLINE std::uint64_t first_bits(std::ptrdiff_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

template <class V>
PLUMB_INLINE V load_first(const std::byte* bytes, std::ptrdiff_t count) {
  if constexpr (sizeof(V) == 64) {
    return as<V>(_mm512_maskz_loadu_epi8(first_bits(count), bytes));
  } else if constexpr (sizeof(V) == 32) {
    return as<V>(_mm256_maskz_loadu_epi8(static_cast<__mmask32>(first_bits(count)), bytes));
  } else {
    return as<V>(_mm_maskz_loadu_epi8(static_cast<__mmask16>(first_bits(count)), bytes));
  }
}

template <class V>
PLUMB_INLINE void store_first(std::byte* bytes, V vector, std::ptrdiff_t count) {
  if constexpr (sizeof(V) == 64) {
    _mm512_mask_storeu_epi8(bytes, first_bits(count), raw(vector));
  } else if constexpr (sizeof(V) == 32) {
    _mm256_mask_storeu_epi8(bytes, static_cast<__mmask32>(first_bits(count)), as<__m256i>(vector));
  } else {
    _mm_mask_storeu_epi8(bytes, static_cast<__mmask16>(first_bits(count)), as<__m128i>(vector));
  }
}

template <class T>
PLUMB_INLINE I32 load_widened(const std::byte* bytes) {
  if constexpr (std::is_same_v<T, std::int8_t>) {
    return as<I32>(_mm512_cvtepi8_epi32(load_vector<__m128i>(bytes)));
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return as<I32>(_mm512_cvtepu8_epi32(load_vector<__m128i>(bytes)));
  } else {
    return as<I32>(_mm512_cvtepi16_epi32(load_vector<__m256i>(bytes)));
  }
}

// A masked access costs as much as a whole vector that crosses a cache line, so these two avoid it
// for half a vector.
PLUMB_INLINE F32 load_floats(const std::byte* bytes, int count) {
  if (2 * count == kLanes) return _mm512_zextps256_ps512(load_vector<__m256>(bytes));
  return _mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << count) - 1), bytes);
}

PLUMB_INLINE void store_floats(std::byte* bytes, F32 values, int count) {
  if (2 * count == kLanes) return store_vector(bytes, _mm512_castps512_ps256(values));
  _mm512_mask_storeu_ps(bytes, static_cast<__mmask16>((1U << count) - 1), values);
}

PLUMB_INLINE F32 load_float16(const std::byte* bytes) {
  return _mm512_cvtph_ps(load_vector<__m256i>(bytes));
}

PLUMB_INLINE EightShorts floor_to_shorts(F64 values) {
  return as<EightShorts>(_mm256_cvtsepi32_epi16(
      _mm512_cvt_roundpd_epi32(values, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)));
}

PLUMB_INLINE U8 from_pack_order(U8 bytes) {
  constexpr I32 kOrder = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return as<U8>(_mm512_permutexvar_epi32(raw(kOrder), raw(bytes)));
}
PLUMB_INLINE U8 to_pack_order(U8 bytes) { return from_pack_order(bytes); }

// The same 16 bytes throughout a vector.
PLUMB_INLINE U8 repeat_16(Bytes16 bytes) {
  const auto halves = as<Vector<std::int64_t, 16>>(bytes);
  return as<U8>(
      I64{halves[0], halves[1], halves[0], halves[1], halves[0], halves[1], halves[0], halves[1]});
}

// Each lane has the low half of that of `first`, and then the low half of that of `second`.
PLUMB_INLINE I16 interleave_low_halves(I32 first, I32 second) {
  const U8 upwards = repeat_16(Bytes16{0, 0, 0, 1, 0, 0, 4, 5, 0, 0, 8, 9, 0, 0, 12, 13});
  return as<I16>(
      _mm512_mask_shuffle_epi8(raw(first), 0xccccccccccccccccU, raw(second), raw(upwards)));
}

// The bytes from `begin` to `end` of a vector, and `others` around them. Both may lie beyond the
// vector. It reads nothing else.
PLUMB_INLINE U8 load_part(const std::byte* bytes, std::int32_t begin, std::int32_t end, U8 others) {
  const std::uint64_t wanted = first_bits(max(end, 0)) & ~first_bits(max(begin, 0));
  return as<U8>(_mm512_mask_loadu_epi8(raw(others), wanted, bytes));
}

// Each int16 of `picks` is the number of an int16 in `low` and `high` together.
PLUMB_INLINE I32 pick_shorts(I32 low, I32 high, I32 picks) {
  return as<I32>(_mm512_permutex2var_epi16(raw(low), raw(picks), raw(high)));
}

// tested < bound ? below : otherwise.
PLUMB_INLINE F32 select_below(I32 tested, I32 bound, F32 below, F32 otherwise) {
  return _mm512_mask_mov_ps(otherwise, _mm512_cmplt_epi32_mask(raw(tested), raw(bound)), below);
}

// As slice, for an index that becomes a constant only when a loop is unrolled.
template <int kBytes>
PLUMB_INLINE Vector<long long, kBytes> extract(U8 v, int index) {
  using Part = Vector<long long, kBytes>;
  if (index == 0) return as<Part>(slice<kBytes, 0>(v));
  if constexpr (kBytes == 32) return as<Part>(_mm512_extracti64x4_epi64(raw(v), 1));
  if constexpr (kBytes == 16) {
    return as<Part>(index == 1   ? _mm512_extracti32x4_epi32(raw(v), 1)
                    : index == 2 ? _mm512_extracti32x4_epi32(raw(v), 2)
                                 : _mm512_extracti32x4_epi32(raw(v), 3));
  }
  __builtin_unreachable();
}

}  // namespace plumb::PLUMB_ISA
