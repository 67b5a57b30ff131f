#include "kernels/vector/common/field_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/bytes.h"
#include "core/half.h"
#include "kernels/vector/common/float_rescaling.h"
#include "kernels/vector/common/lean_rescaling.h"

namespace plumb::inline vector {
namespace {

// Longer sums spend little of their time on requantizing, so the search for a lean formula would
// slow loading for little gain.
constexpr std::int32_t kMaxLeanTerms = 128;

// The bits of x as a float32, for x from 2^23 to 2^24, where adding 1 to the bits adds 1 to x.
std::int64_t float_bits_of(std::int64_t x) { return kUnitFloatBits + (x - kUnitFloat); }

class FieldWriter {
 public:
  FieldWriter(VectorFormat format, std::int32_t vectors, const ConvProblem& problem,
              const ConvWeights& weights, const BlockLanes& lanes, std::byte* block)
      : format_(format),
        vectors_(vectors),
        problem_(problem),
        weights_(weights),
        lanes_(lanes),
        block_(block) {}

  void write() const {
    if (problem_.output_kind == ConvOutput::float_sums) {
      write_float_sum_fields();
    } else if (format_.multiplication == Multiplication::floats) {
      write_float_biases<float>();
    } else if (format_.multiplication == Multiplication::halves) {
      write_float_biases<Half>();
    } else if (format_.multiplication == Multiplication::doubles ||
               format_.multiplication == Multiplication::wide_pairs) {
      if (!write_linear_fields()) write_wide_fields();
    } else if (format_.fixed_point_requantizer) {
      write_fixed_point_fields();
    } else if (!format_.fuses_multiply_add) {
      if (!write_masked_fields()) write_integer_fields();
    } else if (!write_lean_fields() && !write_float_fields()) {
      write_integer_fields();
    }
  }

 private:
  template <class T>
  void set(std::int32_t lane, std::int32_t field, T value) const {
    const std::int32_t room = sizeof(T) / format_.lane_bytes();  // In the format's own fields.
    store(block_ + format_.field_offset(vectors_, field * room), lane, value);
  }

  void set_rescaling(Rescaling rescaling) const { store(block_, 0, rescaling); }

  [[nodiscard]] std::int64_t bias(std::int32_t lane) const {
    return weights_.integer_bias(lanes_.channels[lane]);
  }

  [[nodiscard]] Multiplier multiplier(std::int32_t lane) const {
    return weights_.multiplier(lanes_.channels[lane]);
  }

  [[nodiscard]] std::int64_t weight_total(std::int32_t lane) const {
    return lanes_.positive_totals[lane] + lanes_.negative_totals[lane];
  }

  // The bias, less what the operands' zero point adds to the sum.
  [[nodiscard]] std::int64_t corrected_bias(std::int32_t lane) const {
    const bool flips = format_.multiplication == Multiplication::quads;
    const std::int64_t zero_point =
        problem_.input_zero_point + (flips ? quad_input_offset(format_, problem_) : 0);
    return bias(lane) - zero_point * weight_total(lane);
  }

  void write_float_sum_fields() const {
    set_rescaling(Rescaling::two_sided);
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      set(lane, float_sum_fields::kWeightTotal, static_cast<std::int32_t>(weight_total(lane)));
    }
  }

  template <class Float>
  void write_float_biases() const {
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      set(lane, kStartField, Float(weights_.float_bias(lanes_.channels[lane])));
    }
  }

  // Every sum that the lane's weights can give, unless one would overflow.
  [[nodiscard]] std::optional<IntegerRange> possible_sums(std::int32_t lane) const {
    const std::int64_t min_input = range_of(problem_.type).min - problem_.input_zero_point;
    const std::int64_t max_input = range_of(problem_.type).max - problem_.input_zero_point;
    const std::int64_t positive = lanes_.positive_totals[lane];
    const std::int64_t negative = lanes_.negative_totals[lane];
    const std::int64_t start = bias(lane);
    const std::int64_t min_sum = start + positive * min_input + negative * max_input;
    const std::int64_t max_sum = start + positive * max_input + negative * min_input;
    if (!range_of(DType::int32).contains(min_sum) || !range_of(DType::int32).contains(max_sum)) {
      return std::nullopt;
    }
    return IntegerRange{static_cast<std::int32_t>(min_sum), static_cast<std::int32_t>(max_sum)};
  }

  // Counted from the output's zero point.
  [[nodiscard]] IntegerRange bounds() const {
    return {problem_.stored_bounds.min - problem_.output_zero_point,
            problem_.stored_bounds.max - problem_.output_zero_point};
  }

  void set_float_start(std::int32_t lane, std::int64_t origin) const {
    set(lane, kStartField, static_cast<std::int32_t>(float_bits_of(origin + corrected_bias(lane))));
  }

  [[nodiscard]] bool lanes_share_ratio() const {
    const Multiplier first = multiplier(0);
    for (std::int32_t lane = 1; lane < lanes_.count; ++lane) {
      const Multiplier other = multiplier(lane);
      if (other.mantissa != first.mantissa || other.shift != first.shift) return false;
    }
    return true;
  }

  // Calls use(lane, formula) with what find(multiplier, sums) gives, until some lane has none.
  // Lanes with one ratio, as in a filter with one scale, first try one search for all their sums.
  template <class Find, class Use>
  [[nodiscard]] bool for_each_formula(const Find& find, const Use& use) const {
    return (lanes_share_ratio() && search_together(lanes_.count, find, use)) ||
           search_together(1, find, use);
  }

  template <class Find, class Use>
  [[nodiscard]] bool search_together(std::int32_t sharing, const Find& find, const Use& use) const {
    for (std::int32_t first = 0; first < lanes_.count; first += sharing) {
      IntegerRange all = {range_of(DType::int32).max, range_of(DType::int32).min};
      for (std::int32_t lane = first; lane < first + sharing; ++lane) {
        const std::optional<IntegerRange> sums = possible_sums(lane);
        if (!sums) return false;
        all = {std::min(all.min, sums->min), std::max(all.max, sums->max)};
      }
      const auto formula = find(multiplier(first), all);
      if (!formula) return false;
      for (std::int32_t lane = first; lane < first + sharing; ++lane) use(lane, *formula);
    }
    return true;
  }

  // This and the next two return false if some lane has no such formula.
  [[nodiscard]] bool write_lean_fields() const {
    using namespace lean_fields;
    if (problem_.terms() > kMaxLeanTerms) return false;
    set_rescaling(Rescaling::lean);
    return for_each_formula(
        [&](Multiplier ratio, IntegerRange sums) {
          return find_lean_rescaling(ratio, sums, bounds(), lanes_.may_chain);
        },
        [&](std::int32_t lane, const LeanRescaling& formula) {
          if (formula.is_chained()) set_rescaling(Rescaling::chained);
          set_float_start(lane, formula.origin);
          set(lane, kSlope, formula.slope);
          set(lane, kIntercept, formula.intercept);
          set(lane, kSecondSlope, formula.second_slope);
          set(lane, kSecondIntercept, formula.second_intercept);
        });
  }

  [[nodiscard]] bool write_float_fields() const {
    using namespace float_fields;
    set_rescaling(Rescaling::rectified);
    return for_each_formula(
        [&](Multiplier ratio, IntegerRange sums) {
          return find_float_rescaling(ratio, sums, bounds());
        },
        [&](std::int32_t lane, const FloatRescaling& formula) {
          if (formula.negative_intercept != formula.intercept) set_rescaling(Rescaling::two_sided);
          set_float_start(lane, formula.origin);
          set(lane, kOffset, formula.offset);
          set(lane, kSlope, formula.slope);
          set(lane, kSlopeError, formula.slope_error);
          set(lane, kIntercept, formula.intercept);
          set(lane, kNegativeIntercept, formula.negative_intercept);
          set(lane, kZero, range_of(DType::int32).clamp(float_bits_of(formula.origin)));
        });
  }

  [[nodiscard]] bool write_masked_fields() const {
    using namespace masked_fields;
    // Room for the offset, and for the rounding of a float32 near 2^31.
    constexpr std::int64_t kMargin = 1024;
    const IntegerRange int32 = range_of(DType::int32);
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      const Multiplier ratio = multiplier(lane);
      if (ratio.shift > 0) return false;
      const std::uint32_t unit = 1U << -ratio.shift;
      const IntegerRange sums = possible_sums(lane).value_or(int32);
      if (!int32.contains(doubling_high_multiply(sums.min, ratio.mantissa) - kMargin) ||
          !int32.contains(doubling_high_multiply(sums.max, ratio.mantissa) + kMargin + unit / 2)) {
        return false;
      }
      set(lane, kStartField, static_cast<std::int32_t>(corrected_bias(lane)));
      set(lane, kOffset, -bounds().min);
      set(lane, kMantissa, ratio.mantissa);
      set(lane, kHalf, unit / 2);
      set(lane, kMask, -unit);
      set(lane, kPower, 1 / static_cast<float>(unit));
      set(lane, kTiesBelow, ratio.shift < 0 ? 0 : range_of(DType::int32).min);
    }
    set_rescaling(bounds().min == 0 ? Rescaling::rectified : Rescaling::two_sided);
    return true;
  }

  void write_integer_fields() const {
    using namespace integer_fields;
    set_rescaling(Rescaling::general);
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      const Multiplier ratio = multiplier(lane);
      set(lane, kStartField, static_cast<std::int32_t>(corrected_bias(lane)));
      set(lane, kOffset, problem_.output_zero_point - problem_.stored_bounds.min);
      set(lane, kMantissa, ratio.mantissa);
      set(lane, kRightShift, -ratio.shift);
    }
  }

  // fixed_point_requantizer.h says what each formula needs of the shifts.
  void write_fixed_point_fields() const {
    using namespace fixed_point_fields;
    std::int32_t max_shift = Multiplier::kMinShift;
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      const Multiplier ratio = multiplier(lane);
      // Any shift serves a ratio of zero, so it gets one that allows the short formulas.
      const std::int32_t shift = ratio.mantissa == 0 ? -1 : ratio.shift;
      set(lane, kStartField, static_cast<std::int32_t>(corrected_bias(lane)));
      set(lane, kLeftShift, std::max(shift, 0));
      set(lane, kMantissa, ratio.mantissa);
      set(lane, kHighShift, kHighHalfBits + std::min(shift, 0));
      max_shift = std::max(max_shift, shift);
    }
    const bool clamps_negatives = problem_.stored_bounds.min == problem_.output_zero_point;
    set_rescaling(max_shift <= 0 && clamps_negatives ? Rescaling::rectified
                  : max_shift < 0                    ? Rescaling::two_sided
                                                     : Rescaling::general);
  }

  // rescale_wide rounds only once, so float64 can compute it directly. Returns false if it might
  // then be wrong for some lane.
  [[nodiscard]] bool write_linear_fields() const {
    // With the 15 bits of its mantissa, a product still fits in the 53 bits of a float64.
    constexpr double kMaxSum = 0x1p37;
    // The definition wraps an output at 32 bits, which this formula would not.
    constexpr double kMaxOutput = 0x1p30;
    constexpr double kMaxInput = 0x1p15;
    if (!problem_.wide_sums || problem_.type != DType::int16) return false;
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      const Multiplier ratio = multiplier(lane);
      const auto start = static_cast<double>(bias(lane));
      const double slope = std::ldexp(wide_mantissa(ratio), ratio.shift - 15);
      const std::int64_t magnitudes = lanes_.positive_totals[lane] - lanes_.negative_totals[lane];
      const double max_sum = std::abs(start) + kMaxInput * static_cast<double>(magnitudes);
      if (max_sum > kMaxSum || max_sum * slope > kMaxOutput) return false;
      set(lane, linear_fields::kSlope, slope);
      set(lane, linear_fields::kIntercept, start * slope + 0.5);
    }
    set_rescaling(Rescaling::two_sided);
    return true;
  }

  void write_wide_fields() const {
    using namespace wide_fields;
    set_rescaling(Rescaling::general);
    for (std::int32_t lane = 0; lane < lanes_.count; ++lane) {
      const Multiplier ratio = multiplier(lane);
      set(lane, kBias, corrected_bias(lane));
      set<std::int64_t>(lane, kMantissa,
                        problem_.wide_sums ? wide_mantissa(ratio) : ratio.mantissa);
      set<std::int64_t>(lane, kShift, ratio.shift);
    }
  }

  VectorFormat format_;
  std::int32_t vectors_;
  const ConvProblem& problem_;
  const ConvWeights& weights_;
  const BlockLanes& lanes_;
  std::byte* block_;
};

}  // namespace

void write_fields(VectorFormat format, std::int32_t vectors, const ConvProblem& problem,
                  const ConvWeights& weights, const BlockLanes& lanes, std::byte* block) {
  FieldWriter(format, vectors, problem, weights, lanes, block).write();
}

}  // namespace plumb::inline vector
