// Declares the entry points of kernels/vector/, whose sources are compiled once per instruction
// set.
#pragma once

#include "kernels/api/kernel.h"
#include "plumb/types.h"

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
