// Widening arithmetic on the low or the high half of whole vectors.
//
// These are assembly for two reasons. Given intrinsics, GCC keeps a low half in a register of its
// own, and runs out of them. And they stay in the order written, which keeps each result away from
// its use for the sake of in-order cores.
#pragma once

#include "kernels/vector/isa/neon/vector.h"

namespace plumb::PLUMB_ISA {

enum class Side { low, high };

template <Side kSide>
PLUMB_INLINE I16 multiply_wide(I8 a, I8 b) {
  I16 products;
  if constexpr (kSide == Side::low) {
    asm volatile("smull %0.8h, %1.8b, %2.8b" : "=w"(products) : "w"(a), "w"(b));
  } else {
    asm volatile("smull2 %0.8h, %1.16b, %2.16b" : "=w"(products) : "w"(a), "w"(b));
  }
  return products;
}

template <Side kSide>
PLUMB_INLINE void add_products(I16& sums, I8 a, I8 b) {
  if constexpr (kSide == Side::low) {
    asm volatile("smlal %0.8h, %1.8b, %2.8b" : "+w"(sums) : "w"(a), "w"(b));
  } else {
    asm volatile("smlal2 %0.8h, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
  }
}

template <Side kSide>
PLUMB_INLINE void add_products(I32& sums, I16 a, I16 b) {
  if constexpr (kSide == Side::low) {
    asm volatile("smlal %0.4s, %1.4h, %2.4h" : "+w"(sums) : "w"(a), "w"(b));
  } else {
    asm volatile("smlal2 %0.4s, %1.8h, %2.8h" : "+w"(sums) : "w"(a), "w"(b));
  }
}

// Adds the low half of `values` to sums[0], and the high half to sums[1].
PLUMB_INLINE void add_halves(I32* sums, I16 values) {
  asm volatile("saddw %0.4s, %1.4s, %2.4h" : "=w"(sums[0]) : "w"(sums[0]), "w"(values));
  asm volatile("saddw2 %0.4s, %1.4s, %2.8h" : "=w"(sums[1]) : "w"(sums[1]), "w"(values));
}

// Adds to each lane the two values that lie in it.
PLUMB_INLINE void add_neighbours(I32& sums, I16 values) {
  asm volatile("sadalp %0.4s, %1.8h" : "+w"(sums) : "w"(values));
}

}  // namespace plumb::PLUMB_ISA
