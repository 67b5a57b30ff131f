// The vector kernels' short requantizations, at every step of random and of awkward multipliers.
#include "kernels/vector/common/float_rescaling.h"
#include "core/quantization.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <optional>
#include <random>

#include "kernels/vector/common/lean_rescaling.h"

namespace plumb {
namespace {

struct RescalingCase {
  Multiplier multiplier;
  IntegerRange sums;
  IntegerRange bounds;

  [[nodiscard]] std::int32_t expected(std::int32_t sum) const {
    return bounds.clamp(rescale(sum, multiplier));
  }

  static float as_float(std::int64_t x) {
    return std::bit_cast<float>(static_cast<std::int32_t>(kUnitFloatBits + (x - kUnitFloat)));
  }

  [[nodiscard]] std::int32_t by_formula(const LeanRescaling& f, std::int32_t sum) const {
    const float first = std::fma(as_float(f.origin + sum), f.slope, f.intercept);
    const auto bits =
        std::bit_cast<std::int32_t>(std::fma(first, f.second_slope, f.second_intercept));
    return bounds.clamp(static_cast<std::int16_t>(bits) + bounds.min);
  }

  [[nodiscard]] std::int32_t by_formula(const FloatRescaling& f, std::int32_t sum) const {
    const float x = as_float(f.origin + sum);
    const float rest = std::fma(x, f.slope_error, sum < 0 ? f.negative_intercept : f.intercept);
    return bounds.clamp(static_cast<std::int64_t>(std::fma(x, f.slope, rest)) + f.offset +
                        bounds.min);
  }

  // Bisects down to both sides of every step.
  template <class Formula>
  [[nodiscard]] bool agrees(const Formula& f, std::int32_t low, std::int32_t high) const {
    if (expected(low) == expected(high) || high - low == 1) {
      return by_formula(f, low) == expected(low) && by_formula(f, high) == expected(high);
    }
    const std::int32_t middle = low + (high - low) / 2;
    return agrees(f, low, middle) && agrees(f, middle, high);
  }

  // Whether there is a formula. If so, it must be right.
  [[nodiscard]] bool check() const { return check(find_float_rescaling(multiplier, sums, bounds)); }

  [[nodiscard]] bool check_lean(bool may_chain) const {
    const auto formula = find_lean_rescaling(multiplier, sums, bounds, may_chain);
    EXPECT_TRUE(may_chain || !formula || !formula->is_chained());
    return check(formula);
  }

  template <class Formula>
  [[nodiscard]] bool check(const std::optional<Formula>& formula) const {
    EXPECT_TRUE(!formula || agrees(*formula, sums.min, sums.max))
        << multiplier.mantissa << " >> " << -multiplier.shift << ", sums " << sums.min << " to "
        << sums.max << ", bounds " << bounds.min << " to " << bounds.max;
    return formula.has_value();
  }
};

class FloatRescalingTest : public testing::Test {
 protected:
  std::int32_t between(std::int32_t least, std::int32_t most) {
    return std::uniform_int_distribution<std::int32_t>(least, most)(random_);
  }
  std::int32_t any_mantissa() { return between(1 << 30, 0x7fffffff); }
  // Simple fractions put many steps on or beside a whole sum.
  Multiplier awkward_multiplier() {
    const double numerator = between(1, 4);
    Multiplier multiplier = to_multiplier(numerator / between(1, 40));
    multiplier.mantissa = std::max(multiplier.mantissa - between(0, 2), 0);
    if (between(0, 49) == 0) multiplier.mantissa >>= between(0, 31);
    if (between(0, 1) == 0) {
      multiplier.shift = std::max(multiplier.shift - between(0, 30), Multiplier::kMinShift);
    }
    return multiplier;
  }
  IntegerRange any_bounds() {
    const std::int32_t lower = between(0, 2) == 0 ? 0 : between(-255, 40);
    return {lower, lower + (between(0, 1) == 0 ? 255 : between(0, 215))};
  }
  IntegerRange sums_around(std::int32_t centre, int most_bits) {
    const std::int32_t reach = between(1, 1 << between(1, most_bits));
    return {centre - reach, centre + reach};
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(FloatRescalingTest, ServesEveryOrdinaryChannel) {
  for (int i = 0; i < 1500; ++i) {
    const RescalingCase ordinary = {
        {any_mantissa(), between(-12, 0)}, sums_around(between(-50000, 50000), 24), any_bounds()};
    ASSERT_TRUE(ordinary.check()) << i;
  }
}

TEST_F(FloatRescalingTest, ServesNearlyDeadChannels) {
  for (int i = 0; i < 5000; ++i) {
    const RescalingCase dead = {{any_mantissa(), between(-31, -13)},
                                sums_around(between(-1 << 30, 1 << 30) >> between(0, 12), 19),
                                any_bounds()};
    ASSERT_TRUE(dead.check()) << i;
  }
}

TEST_F(FloatRescalingTest, IsRightOrAbsentForTiesAndExtremes) {
  int found = 0;
  for (int i = 0; i < 3000; ++i) {
    const RescalingCase awkward = {awkward_multiplier(),
                                   sums_around(between(-1 << 30, 1 << 30) >> between(0, 30), 29),
                                   any_bounds()};
    found += awkward.check() ? 1 : 0;
  }
  EXPECT_GT(found, 2000);
}

TEST_F(FloatRescalingTest, LeanFormulaServesNearlyEverySmallFilter) {
  int rectified = 0;
  int chained = 0;
  for (int i = 0; i < 1000; ++i) {
    RescalingCase small = {{any_mantissa(), between(-8, -3)}, {-70000, 80000}, {0, 255}};
    rectified += small.check_lean(false) ? 1 : 0;
    small.bounds = {-133, 122};
    EXPECT_FALSE(small.check_lean(false));
    chained += small.check_lean(true) ? 1 : 0;
  }
  EXPECT_GT(rectified, 990);
  EXPECT_GT(chained, 980);
}

TEST_F(FloatRescalingTest, LeanFormulaServesAPowerOfTwo) {
  const RescalingCase exact = {{1 << 30, -8}, {-70000, 140000}, {0, 255}};
  EXPECT_TRUE(exact.check_lean(false));
}

TEST_F(FloatRescalingTest, LeanFormulaIsRightOrAbsent) {
  int found = 0;
  for (int i = 0; i < 10000; ++i) {
    const RescalingCase any = {
        i % 3 == 0 ? awkward_multiplier() : Multiplier{any_mantissa(), -between(0, i % 32)},
        sums_around(between(-1 << 30, 1 << 30) >> between(0, 30), 21), any_bounds()};
    found += any.check_lean(i % 4 != 0) ? 1 : 0;
  }
  EXPECT_GT(found, 7000);
}

}  // namespace
}  // namespace plumb
