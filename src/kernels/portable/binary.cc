#include "kernels/api/binary.h"
#include "kernels/portable/arithmetic.h"

namespace plumb::portable {

void linear_sum_8bit(const KernelCall& call) {
  const auto c = binary_constants<LinearSumConstants>(call);
  const std::int32_t flip = sign_flip(binary_type(call));
  // Scaled so that the result is the upper word, which a 32-bit core gets without a shift.
  const std::int32_t up = 32 - c.shift;
  const std::int64_t start = (std::int64_t{c.offset} << 32) + (std::int64_t{c.rounding} << up);
  map_pairs<std::uint8_t>(call, [&](std::int32_t a, std::int32_t b) {
    const std::int64_t sum = start + std::int64_t{(a ^ flip) << up} * c.weights[0] +
                             std::int64_t{(b ^ flip) << up} * c.weights[1];
    return std::clamp(static_cast<std::int32_t>(sum >> 32), c.bounds.min, c.bounds.max) ^ flip;
  });
}

void mul_8bit(const KernelCall& call) {
  const auto c = binary_constants<QuantizedBinaryConstants>(call);
  const std::int32_t flip = sign_flip(binary_type(call));
  const std::int32_t zero_a = c.zero_points[0] + flip;
  const std::int32_t zero_b = c.zero_points[1] + flip;
  const std::int32_t lower = c.bounds.min - c.output_zero_point;
  const std::int32_t upper = c.bounds.max - c.output_zero_point;
  map_pairs<std::uint8_t>(call, [&](std::int32_t a, std::int32_t b) {
    const std::int32_t product = ((a ^ flip) - zero_a) * ((b ^ flip) - zero_b);
    return std::clamp(rescale(product, c.output_multiplier), lower, upper) + c.output_zero_point;
  });
}

}  // namespace plumb::portable
