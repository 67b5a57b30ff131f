// Chooses between x86's two widths of vector.
//
// x86 packs and unpacks within each 16 bytes of a vector, and not across the whole of it. Packing
// four vectors of int32 down to bytes therefore leaves their values out of order, in what we call
// *pack order*. It is also how bytes must lie for unpacking to give four vectors in order. With
// AVX2, and with a0 for the first four values of vector a:
//
//   in order     a0 a1 b0 b1 | c0 c1 d0 d1
//   pack order   a0 b0 c0 d0 | a1 b1 c1 d1
#pragma once

// PLUMB_X86_OP names the intrinsic for whole vectors, where the two widths differ only by prefix.
#if defined(__AVX512BW__)
#include "kernels/vector/isa/x86/avx512.h"
#define PLUMB_X86_OP(name) _mm512_##name
#else
#include "kernels/vector/isa/x86/avx2.h"
#define PLUMB_X86_OP(name) _mm256_##name
#endif

namespace plumb::PLUMB_ISA {

PLUMB_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return PLUMB_X86_OP(fmadd_ps)(a, b, c); }
PLUMB_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return PLUMB_X86_OP(fmadd_pd)(a, b, c); }

// Both instructions return their second operand if either is NaN.
PLUMB_INLINE F32 clamp(F32 values, F32 lower, F32 upper) {
  return PLUMB_X86_OP(min_ps)(upper, PLUMB_X86_OP(max_ps)(lower, values));
}
PLUMB_INLINE F32 clamp_sum(F32 values, F32 lower, F32 upper) { return clamp(values, lower, upper); }

PLUMB_INLINE F64 widen(Vector<float, kVectorBytes / 2> values) {
  return PLUMB_X86_OP(cvtps_pd)(values);
}

PLUMB_INLINE F64 widen_half(I32 values, int half) {
  return PLUMB_X86_OP(cvtepi32_pd)(extract<kVectorBytes / 2>(as<U8>(values), half));
}

PLUMB_INLINE HalfVector to_float16(F32 values) {
  return as<HalfVector>(PLUMB_X86_OP(cvtps_ph)(values, _MM_FROUND_TO_NEAREST_INT));
}

PLUMB_INLINE Bytes16 shuffle_bytes(Bytes16 bytes, Bytes16 indices) {
  return as<Bytes16>(_mm_shuffle_epi8(as<__m128i>(bytes), as<__m128i>(indices)));
}

// The same shuffle of each 16 bytes.
PLUMB_INLINE U8 shuffle_each_16(U8 bytes, Bytes16 indices) {
  return as<U8>(PLUMB_X86_OP(shuffle_epi8)(raw(bytes), raw(repeat_16(indices))));
}

// These saturate.
PLUMB_INLINE I16 pack_i16(I32 a, I32 b) {
  return as<I16>(PLUMB_X86_OP(packs_epi32)(raw(a), raw(b)));
}
PLUMB_INLINE U8 pack_u8(I16 a, I16 b) { return as<U8>(PLUMB_X86_OP(packus_epi16)(raw(a), raw(b))); }
PLUMB_INLINE U8 pack_i8(I16 a, I16 b) { return as<U8>(PLUMB_X86_OP(packs_epi16)(raw(a), raw(b))); }
// Narrows values that are an int16 in the low half of each lane. In each 16 bytes, those of the
// first two vectors alternate, and then those of the last two.
PLUMB_INLINE U8 pack_low_halves_in_pairs(const I32 (&values)[4]) {
  return pack_u8(interleave_low_halves(values[0], values[1]),
                 interleave_low_halves(values[2], values[3]));
}

// The same in pack order.
PLUMB_INLINE U8 pack_low_halves_u8(const I32 (&values)[4]) {
  return shuffle_each_16(pack_low_halves_in_pairs(values),
                         Bytes16{0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15});
}

// Transposes the square of 4x4 lanes that the vectors have at each 16 bytes.
PLUMB_INLINE void transpose_each_16(I32 (&rows)[4]) {
  const auto low_01 = PLUMB_X86_OP(unpacklo_epi32)(raw(rows[0]), raw(rows[1]));
  const auto high_01 = PLUMB_X86_OP(unpackhi_epi32)(raw(rows[0]), raw(rows[1]));
  const auto low_23 = PLUMB_X86_OP(unpacklo_epi32)(raw(rows[2]), raw(rows[3]));
  const auto high_23 = PLUMB_X86_OP(unpackhi_epi32)(raw(rows[2]), raw(rows[3]));
  rows[0] = as<I32>(PLUMB_X86_OP(unpacklo_epi64)(low_01, low_23));
  rows[1] = as<I32>(PLUMB_X86_OP(unpackhi_epi64)(low_01, low_23));
  rows[2] = as<I32>(PLUMB_X86_OP(unpacklo_epi64)(high_01, high_23));
  rows[3] = as<I32>(PLUMB_X86_OP(unpackhi_epi64)(high_01, high_23));
}

PLUMB_INLINE I16 add_saturating(I16 a, I16 b) {
  return as<I16>(PLUMB_X86_OP(adds_epi16)(raw(a), raw(b)));
}

}  // namespace plumb::PLUMB_ISA
