// Rewrites a block of 8-bit constants for NEON's instructions.
//
// Requantization. sqrdmulh is TFLite's first rounding. The second, by s bits, is a saturating shift
// that leaves the result and one more bit in the high half of a lane, and a rounding halving of
// those halves. Its ties go up, so a negative product is first lowered by one:
//   rectified   no ratio is above 1, and the lower bound is the zero point, so that step can go;
//   two_sided   every s is at least 1;
//   general     any channel, with a left shift first. Its loops also add no products in 16 bits.
//
// Weights. Those of sdot stay as they are. For the other instructions, see neon/lane_products.h
// and neon/listed_depthwise.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/vector/common/format.h"

namespace plumb {

inline constexpr RescaleField kNeonLeftShift = kOffset;
inline constexpr RescaleField kNeonHighShift = kRightShift;  // kNeonHighBits less s.
inline constexpr std::int32_t kNeonHighBits = 17;

struct WrittenBlock {
  std::byte* bytes;
  std::int32_t vectors;
  std::int32_t lanes;
  std::int32_t steps;
  std::int32_t run_steps;  // For a matrix product.
};

// For a block whose formulas are Rescaling::general.
void adapt_to_neon(VectorFormat format, const ConvParams& p, const WrittenBlock& block);

}  // namespace plumb
