// Fetches the next strips into the cache while the present ones are multiplied by many rows.
#pragma once

#include "core/bytes.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA::matmul {

// It spreads the fetches evenly over the steps of all the microtiles. A flat microtile has no loads
// to spare for this, and reads its strips in an order that the hardware foresees.
template <int kRows, int kStrips>
class Lookahead {
 public:
  PLUMB_INLINE Lookahead(const std::byte* next_strips, std::int32_t rows)
      : address_(reinterpret_cast<std::uintptr_t>(next_strips)),
        pace_(kRows == 1 ? 0 : min(kStrips * kVectorBytes * kRows / rows, kCacheLine)) {}

  // Call it once for each step.
  PLUMB_INLINE void prefetch() {
    if constexpr (kRows > 1) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the operand.
      __builtin_prefetch(reinterpret_cast<const void*>(address_), 0, 2);
      address_ += pace_;
    }
  }

 private:
  std::uintptr_t address_;
  std::ptrdiff_t pace_;
};

}  // namespace plumb::PLUMB_ISA::matmul
