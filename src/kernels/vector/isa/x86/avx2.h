// The vector layer for AVX2, FMA and F16C. See simd/vector.h for the contracts.
#pragma once

#include <immintrin.h>

#define PLUMB_VECTOR_BYTES 32
#include "kernels/vector/isa/partial_vectors.h"
#include "kernels/vector/isa/vector_types.h"

namespace plumb::PLUMB_ISA {

inline constexpr int kRegisters = 16;

using Bytes16 = Vector<std::uint8_t, 16>;
using Halves = Vector<std::uint8_t, kVectorBytes / 2>;

template <class V>
PLUMB_INLINE __m256i raw(V vector) {
  return as<__m256i>(vector);
}

template <class T>
PLUMB_INLINE I32 load_widened(const std::byte* bytes) {
  if constexpr (std::is_same_v<T, std::int8_t>) {
    return as<I32>(_mm256_cvtepi8_epi32(_mm_loadu_si64(bytes)));
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return as<I32>(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes)));
  } else {
    return as<I32>(_mm256_cvtepi16_epi32(load_vector<__m128i>(bytes)));
  }
}

PLUMB_INLINE F32 load_halves(const std::byte* bytes) {
  return _mm256_cvtph_ps(load_vector<__m128i>(bytes));
}

PLUMB_INLINE Halves to_halves(F32 values) {
  return as<Halves>(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

PLUMB_INLINE F64 widen(Vector<float, kVectorBytes / 2> values) { return _mm256_cvtps_pd(values); }

PLUMB_INLINE EightShorts floor_to_shorts(F64 values) {
  const __m128i words = _mm256_cvttpd_epi32(_mm256_floor_pd(values));
  return as<EightShorts>(_mm_packs_epi32(words, words));
}

PLUMB_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm256_fmadd_ps(a, b, c); }
PLUMB_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm256_fmadd_pd(a, b, c); }

PLUMB_INLINE F32 clamp(F32 values, F32 lower, F32 upper) {
  return _mm256_min_ps(upper, _mm256_max_ps(lower, values));
}
PLUMB_INLINE F32 clamp_sum(F32 values, F32 lower, F32 upper) { return clamp(values, lower, upper); }

PLUMB_INLINE Bytes16 shuffle_bytes(Bytes16 bytes, Bytes16 indices) {
  return as<Bytes16>(_mm_shuffle_epi8(as<__m128i>(bytes), as<__m128i>(indices)));
}

// x86 packs and unpacks within each 16 bytes. `pack_order` is how packing four vectors leaves their
// values, and how values must lie for unpacking to give four vectors in order.
PLUMB_INLINE U8 from_pack_order(U8 bytes) {
  return as<U8>(_mm256_permutevar8x32_epi32(raw(bytes), raw(I32{0, 4, 1, 5, 2, 6, 3, 7})));
}
PLUMB_INLINE U8 to_pack_order(U8 bytes) {
  return as<U8>(_mm256_permutevar8x32_epi32(raw(bytes), raw(I32{0, 2, 4, 6, 1, 3, 5, 7})));
}

// These saturate.
PLUMB_INLINE I16 pack_i16(I32 a, I32 b) { return as<I16>(_mm256_packs_epi32(raw(a), raw(b))); }
PLUMB_INLINE U8 pack_u8(I16 a, I16 b) { return as<U8>(_mm256_packus_epi16(raw(a), raw(b))); }
PLUMB_INLINE U8 pack_i8(I16 a, I16 b) { return as<U8>(_mm256_packs_epi16(raw(a), raw(b))); }
PLUMB_INLINE I16 add_saturating(I16 a, I16 b) { return as<I16>(_mm256_adds_epi16(raw(a), raw(b))); }

template <class T>
PLUMB_INLINE U8 narrow(I32 a, I32 b, I32 c, I32 d) {
  const I16 low = pack_i16(a, b);
  const I16 high = pack_i16(c, d);
  return from_pack_order(std::is_signed_v<T> ? pack_i8(low, high) : pack_u8(low, high));
}

// Likewise for two vectors of int16.
PLUMB_INLINE U8 from_pair_order(U8 bytes) {
  return as<U8>(_mm256_permute4x64_epi64(raw(bytes), 0xd8));
}

PLUMB_INLINE F32 select_below(I32 tested, I32 bound, F32 below, F32 otherwise) {
  return _mm256_blendv_ps(otherwise, below, as<F32>(bound > tested));
}

template <int kBytes>
PLUMB_INLINE Vector<long long, kBytes> extract(U8 v, int index) {
  using Part = Vector<long long, kBytes>;
  if (index == 0) return as<Part>(slice<kBytes, 0>(v));
  const auto high = as<Vector<std::int64_t, 16>>(_mm256_extracti128_si256(raw(v), 1));
  if constexpr (kBytes == 16) return as<Part>(high);
  if constexpr (kBytes == 8) return as<Part>(index == 1 ? as<I64>(v)[1] : high[index - 2]);
  __builtin_unreachable();
}

}  // namespace plumb::PLUMB_ISA
