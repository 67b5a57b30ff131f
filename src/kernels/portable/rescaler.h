// `rescale` for a 32-bit core, with all that depends only on the multiplier worked out once.
#pragma once

#include <cstdint>

#include "core/compiler.h"
#include "core/fixed_point.h"

namespace plumb::portable {

class Rescaler {
 public:
  // The mantissa is not negative, so no product saturates.
  PLUMB_ALWAYS_INLINE explicit Rescaler(Multiplier multiplier)
      : mantissa_(multiplier.mantissa),
        left_(multiplier.shift > 0 ? multiplier.shift : 0),
        right_(left_ - multiplier.shift),
        half_((1U << right_) >> 1) {}

  PLUMB_ALWAYS_INLINE std::int32_t operator()(std::int32_t sum) const {
    const auto shifted = static_cast<std::int32_t>(static_cast<std::uint32_t>(sum) << left_);
    const auto product =
        static_cast<std::int32_t>((std::int64_t{shifted} * mantissa_ + (1 << 30)) >> 31);
    // Ties go away from zero, so the magnitude is rounded. As an unsigned it cannot overflow.
    const std::int32_t sign = product >> 31;
    const auto magnitude = static_cast<std::uint32_t>((product ^ sign) - sign);
    return (static_cast<std::int32_t>((magnitude + half_) >> right_) ^ sign) - sign;
  }

 private:
  std::int32_t mantissa_;
  std::int32_t left_;
  std::int32_t right_;
  std::uint32_t half_;
};

PLUMB_INLINE std::int32_t clamp_between(std::int32_t value, std::int32_t min, std::int32_t max) {
  return value < min ? min : value > max ? max : value;
}

}  // namespace plumb::portable
