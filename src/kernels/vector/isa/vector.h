// The thin vector layer of the instruction set that this file is being compiled for.
//
// Beside vector_types.h, each instruction set supplies:
//   kRegisters                     how many vectors it can hold
//   load_first<V>(bytes, count)    `count` bytes, at most a vector, then zeros; reads no further
//   store_first(bytes, v, count)   likewise, for a vector or a slice of one
//   load_widened<T>(bytes)         kLanes values of int8, uint8 or int16, as an I32
//   load_halves, to_halves         kLanes values of float16, from and to an F32
//   widen(floats)                  half a vector of float32, as an F64
//   floor_to_shorts(doubles)       each below 2^31 in magnitude, saturated, first in an EightShorts
//   multiply_add(a, b, c)          a * b + c, rounded once
//   clamp(v, lower, upper)         for F32; NaN stays NaN
//   clamp_sum(v, lower, upper)     likewise, where the sign of a zero does not matter
//   shuffle_bytes(v, indices)      of 16 bytes
// and what the convolutions need of it: see x86/dot.h and neon/dot.h.
#pragma once

#if defined(__AVX512BW__)
#include "kernels/vector/isa/x86/avx512.h"
#elif defined(__AVX2__)
#include "kernels/vector/isa/x86/avx2.h"
#elif defined(__aarch64__)
#include "kernels/vector/isa/neon/vector.h"
#else
#error "kernels/simd is compiled once per instruction set; see cmake/kernels.cmake"
#endif
