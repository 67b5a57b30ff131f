// Names the entry points of kernels/simd/, whose sources are compiled once per instruction set.
#pragma once

#include "core/target.h"
#include "kernels/api/kernel.h"

#if defined(__aarch64__)
#define PLUMB_NEON_KERNEL PLUMB_KERNEL
#else
#define PLUMB_NEON_KERNEL PLUMB_FOREIGN_KERNEL
#endif

// Declares `function` for each base instruction set. Use it in namespace plumb.
#define PLUMB_DECLARE_SIMD_KERNEL(function) \
  namespace avx2 {                          \
  KernelFunction function;                  \
  }                                         \
  namespace avx512 {                        \
  KernelFunction function;                  \
  }                                         \
  namespace neon {                          \
  KernelFunction function;                  \
  }                                         \
  static_assert(true)

// The build of `function` that suits `target`, or `fallback` for a target without vectors.
#define PLUMB_SIMD_KERNEL(target, function, fallback)                                      \
  (::plumb::includes(target, ::plumb::Target::avx512) ? PLUMB_X86_KERNEL(avx512, function) \
   : ::plumb::includes(target, ::plumb::Target::avx2) ? PLUMB_X86_KERNEL(avx2, function)   \
   : ::plumb::includes(target, ::plumb::Target::neon) ? PLUMB_NEON_KERNEL(neon, function)  \
                                                      : (fallback))
