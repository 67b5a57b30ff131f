// The exponential of each lane, to about two units in the last place.
#pragma once

#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

// Holds exp(x) as 2 * half_scale * (1 + excess), so that no part overflows before the whole.
class Exponential {
 public:
  PLUMB_INLINE explicit Exponential(F32 x) : x_(x) {
    // Adding this leaves a whole number, plus the bias of an exponent less one, in the low bits.
    constexpr float kRounder = 0x1.8p23F + 126;
    x = clamp(x, splat<F32>(kLeast), splat<F32>(88.8F));
    const F32 rounded = multiply_add(x, splat<F32>(0x1.715476p0F), splat<F32>(kRounder));
    const F32 doublings = rounded - kRounder;
    half_scale_ = as<F32>(as<U32>(rounded) << 23);

    // ln 2 comes in two parts. The series is Taylor's.
    F32 rest = multiply_add(doublings, splat<F32>(-0x1.62e430p-1F), x);
    rest = multiply_add(doublings, splat<F32>(0x1.05c610p-29F), rest);
    F32 series = splat<F32>(1.0F / 720);
    for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2, 1.0F}) {
      series = multiply_add(series, rest, splat<F32>(term));
    }
    excess_ = series * rest;
  }

  [[nodiscard]] PLUMB_INLINE F32 value() const {
    return x_ < kLeast ? F32{} : 2 * multiply_add(half_scale_, excess_, half_scale_);
  }

  // exp(x) - 1, accurate near zero.
  [[nodiscard]] PLUMB_INLINE F32 less_one() const {
    return 2 * multiply_add(half_scale_, excess_, half_scale_ - 0.5F);
  }

 private:
  // Below this the result is taken as zero, since subnormal numbers are slow.
  static constexpr float kLeast = -86;

  F32 x_;
  F32 half_scale_;
  F32 excess_;
};

}  // namespace plumb::PLUMB_ISA
