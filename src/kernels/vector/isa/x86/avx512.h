// The vector layer for AVX-512 F, BW, DQ and VL. See simd/vector.h for the contracts.
#pragma once

#include <immintrin.h>

#define PLUMB_VECTOR_BYTES 64
#include "kernels/vector/isa/vector_types.h"

namespace plumb::PLUMB_ISA {

inline constexpr int kRegisters = 32;

using Bytes16 = Vector<std::uint8_t, 16>;
using Halves = Vector<std::uint8_t, kVectorBytes / 2>;

template <class V>
PLUMB_INLINE __m512i raw(V vector) {
  return as<__m512i>(vector);
}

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

PLUMB_INLINE F32 load_halves(const std::byte* bytes) {
  return _mm512_cvtph_ps(load_vector<__m256i>(bytes));
}

PLUMB_INLINE Halves to_halves(F32 values) {
  return as<Halves>(_mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

PLUMB_INLINE F64 widen(Vector<float, kVectorBytes / 2> values) { return _mm512_cvtps_pd(values); }

PLUMB_INLINE EightShorts floor_to_shorts(F64 values) {
  return as<EightShorts>(_mm256_cvtsepi32_epi16(
      _mm512_cvt_roundpd_epi32(values, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)));
}

PLUMB_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm512_fmadd_ps(a, b, c); }
PLUMB_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm512_fmadd_pd(a, b, c); }

PLUMB_INLINE F32 clamp(F32 values, F32 lower, F32 upper) {
  return _mm512_min_ps(upper, _mm512_max_ps(lower, values));
}
PLUMB_INLINE F32 clamp_sum(F32 values, F32 lower, F32 upper) { return clamp(values, lower, upper); }

PLUMB_INLINE Bytes16 shuffle_bytes(Bytes16 bytes, Bytes16 indices) {
  return as<Bytes16>(_mm_shuffle_epi8(as<__m128i>(bytes), as<__m128i>(indices)));
}

// x86 packs and unpacks within each 16 bytes. `pack_order` is how packing four vectors leaves their
// values, and how values must lie for unpacking to give four vectors in order.
PLUMB_INLINE U8 from_pack_order(U8 bytes) {
  constexpr I32 kOrder = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return as<U8>(_mm512_permutexvar_epi32(raw(kOrder), raw(bytes)));
}
PLUMB_INLINE U8 to_pack_order(U8 bytes) { return from_pack_order(bytes); }

// These saturate.
PLUMB_INLINE I16 pack_i16(I32 a, I32 b) { return as<I16>(_mm512_packs_epi32(raw(a), raw(b))); }
PLUMB_INLINE U8 pack_u8(I16 a, I16 b) { return as<U8>(_mm512_packus_epi16(raw(a), raw(b))); }
PLUMB_INLINE U8 pack_i8(I16 a, I16 b) { return as<U8>(_mm512_packs_epi16(raw(a), raw(b))); }
PLUMB_INLINE I16 add_saturating(I16 a, I16 b) { return as<I16>(_mm512_adds_epi16(raw(a), raw(b))); }

template <class T>
PLUMB_INLINE U8 narrow(I32 a, I32 b, I32 c, I32 d) {
  const I16 low = pack_i16(a, b);
  const I16 high = pack_i16(c, d);
  return from_pack_order(std::is_signed_v<T> ? pack_i8(low, high) : pack_u8(low, high));
}

// Likewise for two vectors of int16.
PLUMB_INLINE U8 from_pair_order(U8 bytes) {
  return as<U8>(_mm512_permutexvar_epi64(raw(I64{0, 2, 4, 6, 1, 3, 5, 7}), raw(bytes)));
}

PLUMB_INLINE F32 select_below(I32 tested, I32 bound, F32 below, F32 otherwise) {
  return _mm512_mask_mov_ps(otherwise, _mm512_cmplt_epi32_mask(raw(tested), raw(bound)), below);
}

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
