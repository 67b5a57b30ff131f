#include "kernels/vector/common/block_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/bytes.h"
#include "kernels/vector/common/weight_order.h"

namespace plumb {
namespace {

std::int64_t bits_of_count(std::int64_t x) { return kUnitFloatBits + (x - kUnitFloat); }

}  // namespace

BlockWriter::BlockWriter(VectorFormat format, std::int32_t vectors, const ConvProblem& problem,
                         const ConvWeights& weights, std::byte* block)
    : format_(format), vectors_(vectors), problem_(problem), weights_(weights), block_(block) {}

std::byte* BlockWriter::step_weights(std::int32_t step) const {
  return block_ + format_.weights_offset(vectors_) +
         std::ptrdiff_t{step} * vectors_ * format_.weight_bytes();
}

void BlockWriter::place_tap(std::int32_t step, std::int32_t slot, std::int32_t row,
                            std::int32_t column, bool repeat, std::int32_t weight_offset) {
  steps_ = std::max(steps_, step + 1);
  std::byte* packed = step_weights(step);
  const std::span<const std::int32_t> channels(channels_, lanes_);
  if (format_.scheme == Scheme::floats) {
    float weights[kMaxLanes];
    weights_.read_across(channels, row, column, weights);
    std::memcpy(packed, weights, channels.size() * sizeof(float));
    return;
  }
  std::int16_t weights[kMaxLanes];
  weights_.read_across(channels, row, column, weights);
  for (std::size_t lane = 0; lane < channels.size() && !repeat; ++lane) {
    positive_sums_[lane] += std::max<std::int16_t>(weights[lane], 0);
    negative_sums_[lane] += std::min<std::int16_t>(weights[lane], 0);
  }
  const auto place_as = [&]<class Packed>(Packed, std::ptrdiff_t slots) {
    for (std::ptrdiff_t lane = 0; lane < std::ssize(channels); ++lane) {
      store(packed, lane * slots + slot, static_cast<Packed>(weights[lane] + weight_offset));
    }
  };
  switch (format_.scheme) {
    case Scheme::quads:
      return place_as(std::int8_t{}, 4);
    case Scheme::bytes:
      return place_as(std::int8_t{}, 1);
    case Scheme::pairs:
      return place_as(std::int16_t{}, 2);
    case Scheme::shorts:
      return place_as(std::int16_t{}, 1);
    default:
      return place_as(float{}, 1);
  }
}

// Values from `first` on of the run that starts at tap (row, column).
template <class Weight>
void BlockWriter::read_run(std::int32_t lane, std::int32_t row, std::int32_t column,
                           std::int32_t first, std::span<Weight> values) {
  const std::int32_t depth = problem_.group_inputs;
  for (column -= first_columns_[lane]; first >= depth; first -= depth) ++column;
  for (std::span<Weight> rest = values; !rest.empty(); first = 0, ++column) {
    const auto count = std::min<std::size_t>(rest.size(), depth - first);
    if (0 <= column && column < problem_.x.filter) {
      weights_.read(channels_[lane], row, column, first, rest.first(count));
    } else {
      std::fill_n(rest.begin(), count, Weight{0});
    }
    rest = rest.subspan(count);
  }
}

// Sums of a chunk of 8-bit weights fit in 16 bits, which halves the work.
template <class Packed>
void BlockWriter::convert_run(std::int32_t lane, std::span<const std::int16_t> integers,
                              std::int32_t weight_offset, Packed* packed) {
  using Sum = std::conditional_t<std::is_integral_v<Packed>, std::int16_t, std::int32_t>;
  Sum positive = 0;
  Sum negative = 0;
  for (const std::int16_t weight : integers) {
    positive = static_cast<Sum>(positive + std::max<std::int16_t>(weight, 0));
    negative = static_cast<Sum>(negative + std::min<std::int16_t>(weight, 0));
    *packed++ = static_cast<Packed>(weight + weight_offset);
  }
  positive_sums_[lane] += positive;
  negative_sums_[lane] += negative;
}

// Transposes tiles of a few lanes by a chunk of steps, in loops that a compiler vectorizes.
template <class Packed, int kGroup>
void BlockWriter::place(std::int32_t step, std::int32_t row, Range columns,
                        std::int32_t weight_offset) {
  using Group = std::conditional_t<sizeof(Packed) * kGroup == 2, std::uint16_t, std::uint32_t>;
  constexpr std::int32_t kChunk = 128;
  constexpr std::int32_t kTileLanes = 16 / sizeof(Group);
  const std::int32_t length = columns.size() * problem_.group_inputs;
  const std::ptrdiff_t step_bytes = vectors_ * format_.weight_bytes();
  Packed by_lane[kTileLanes][kChunk + 16] = {};
  const auto read_lane = [&](std::int32_t lane, std::int32_t first, std::span<Packed> values) {
    if constexpr (std::is_floating_point_v<Packed>) {
      if (format_.scheme == Scheme::floats)
        return read_run(lane, row, columns.begin, first, values);
    }
    std::int16_t integers[kChunk];
    read_run(lane, row, columns.begin, first, std::span(integers, values.size()));
    convert_run(lane, {integers, values.size()}, weight_offset, values.data());
  };
  for (std::int32_t first = 0; first < length; first += kChunk) {
    const std::int32_t count = std::min(kChunk, length - first);
    const std::int32_t steps = divide_up(count, kGroup);
    for (std::int32_t lane = 0; lane < lanes_; lane += kTileLanes) {
      const std::int32_t lanes = std::min(kTileLanes, lanes_ - lane);
      for (std::int32_t k = 0; k < lanes; ++k) {
        read_lane(lane + k, first, std::span(by_lane[k], count));
        std::fill_n(by_lane[k] + count, kGroup, Packed{0});
      }
      Group by_step[kChunk / kGroup][kTileLanes];
      for (std::int32_t i = 0; i < steps; ++i) {
        for (std::int32_t k = 0; k < kTileLanes; ++k) {
          by_step[i][k] = load<Group>(reinterpret_cast<const std::byte*>(by_lane[k]), i);
        }
      }
      std::byte* packed = step_weights(step + first / kGroup) + lane * sizeof(Group);
      const auto write = [&](std::size_t bytes) {
        for (std::int32_t i = 0; i < steps; ++i)
          std::memcpy(packed + i * step_bytes, by_step[i], bytes);
      };
      lanes == kTileLanes ? write(sizeof by_step[0]) : write(lanes * sizeof(Group));
    }
  }
}

// Most of a model's weights come this way. With the offset, each is its stored byte as an int8.
void BlockWriter::place_stored_quads(std::int32_t step, std::int32_t row) {
  using Quads = std::uint32_t __attribute__((vector_size(16)));
  const std::ptrdiff_t length = std::ptrdiff_t{problem_.x.filter} * problem_.group_inputs;
  const std::ptrdiff_t step_bytes = vectors_ * format_.weight_bytes();
  const std::uint8_t to_unsigned = problem_.filter_type == DType::int8 ? 0x80 : 0;
  const std::uint8_t to_signed = to_unsigned ^ 0x80;
  const auto zero_point = static_cast<std::uint8_t>(problem_.filter_zero_points.min + to_unsigned);
  for (std::int32_t first = 0; first < lanes_; first += 4) {
    const std::int32_t lanes = std::min(lanes_ - first, 4);
    const std::byte* rows[4] = {};
    for (std::int32_t k = 0; k < lanes; ++k) {
      rows[k] = weights_.dense_row(channels_[first + k], row);
      // As sums of absolute differences, for which CPUs have an instruction.
      std::int32_t above = 0;
      std::int32_t below = 0;
      for (std::ptrdiff_t i = 0; i < length; ++i) {
        const std::uint8_t weight = load<std::uint8_t>(rows[k], i) ^ to_unsigned;
        const std::uint8_t greater = std::max(weight, zero_point);
        above += std::abs(greater - zero_point);
        below += std::abs(greater - weight);
      }
      positive_sums_[first + k] += above;
      negative_sums_[first + k] -= below;
    }
    std::byte* const packed = step_weights(step) + first * 4;
    std::ptrdiff_t done = 0;
    for (; lanes == 4 && done + 16 <= length; done += 16) {
      const auto row_quads = [&](int k) {
        return load<Quads>(rows[k] + done) ^ to_signed * 0x01010101U;
      };
      const auto low = [](Quads a, Quads b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
      const auto high = [](Quads a, Quads b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
      const Quads even[] = {low(row_quads(0), row_quads(2)), high(row_quads(0), row_quads(2))};
      const Quads odd[] = {low(row_quads(1), row_quads(3)), high(row_quads(1), row_quads(3))};
      for (int half = 0; half < 2; ++half) {
        store(packed + (done / 4 + 2 * half) * step_bytes, 0, low(even[half], odd[half]));
        store(packed + (done / 4 + 2 * half + 1) * step_bytes, 0, high(even[half], odd[half]));
      }
    }
    for (; done < length; ++done) {
      for (std::int32_t k = 0; k < lanes; ++k) {
        packed[done / 4 * step_bytes + k * 4 + done % 4] = rows[k][done] ^ std::byte{to_signed};
      }
    }
  }
}

void BlockWriter::place_run(std::int32_t step, std::int32_t row, Range columns,
                            std::int32_t weight_offset) {
  run_steps_ = format_.steps_for(columns.size() * problem_.group_inputs);
  steps_ = std::max(steps_, step + run_steps_);
  switch (format_.scheme) {
    case Scheme::quads:
      if (columns.size() == problem_.x.filter && problem_.terms() <= 1 << 23 &&
          weights_.dense_row(0, 0) != nullptr) {
        return place_stored_quads(step, row);
      }
      return place<std::int8_t, 4>(step, row, columns, weight_offset);
    case Scheme::byte_pairs:
      return place<std::int8_t, 2>(step, row, columns, weight_offset);
    case Scheme::pairs:
      return place<std::int16_t, 2>(step, row, columns, weight_offset);
    default:
      return place<float, 1>(step, row, columns, weight_offset);
  }
}

// Kernels multiply inputs as they are staged, so their zero point comes off through the bias.
std::int64_t BlockWriter::folded_bias(std::int32_t lane) const {
  const std::int64_t zero_point =
      problem_.input_zero_point +
      (format_.scheme == Scheme::quads ? quad_input_offset(format_, problem_) : 0);
  return weights_.integer_bias(channels_[lane]) -
         zero_point * (positive_sums_[lane] + negative_sums_[lane]);
}

std::optional<FloatRescaling> BlockWriter::short_formula(std::int32_t lane) const {
  // Every sum that the lane's weights can give.
  const std::int64_t below = range_of(problem_.type).min - problem_.input_zero_point;
  const std::int64_t above = range_of(problem_.type).max - problem_.input_zero_point;
  const std::int64_t bias = weights_.integer_bias(channels_[lane]);
  const std::int64_t least = bias + positive_sums_[lane] * below + negative_sums_[lane] * above;
  const std::int64_t most = bias + positive_sums_[lane] * above + negative_sums_[lane] * below;
  if (!range_of(DType::int32).contains(least) || !range_of(DType::int32).contains(most)) {
    return std::nullopt;
  }
  return find_float_rescaling(weights_.multiplier(channels_[lane]),
                              {static_cast<std::int32_t>(least), static_cast<std::int32_t>(most)},
                              {problem_.stored_bounds.min - problem_.output_zero_point,
                               problem_.stored_bounds.max - problem_.output_zero_point});
}

template <class T>
void BlockWriter::set(std::int32_t lane, std::int32_t index, T value) const {
  // A division would take longer than the store.
  const int bits = std::countr_zero(static_cast<std::uint32_t>(format_.lanes()));
  store(block_ + (1 + index * vectors_ + (lane >> bits)) * format_.vector_bytes,
        lane & ((1 << bits) - 1), value);
}

bool BlockWriter::write_short_formulas() {
  Rescaling rescaling = Rescaling::rectified;
  for (std::int32_t lane = 0; lane < lanes_; ++lane) {
    const std::optional<FloatRescaling> formula = short_formula(lane);
    if (!formula) return false;
    if (formula->negative_intercept != formula->intercept) rescaling = Rescaling::two_sided;
    set(lane, kStart,
        static_cast<std::int32_t>(bits_of_count(formula->origin + folded_bias(lane))));
    set(lane, kOffset, formula->offset);
    set(lane, kSlope, formula->slope);
    set(lane, kSlopeError, formula->slope_error);
    set(lane, kIntercept, formula->intercept);
    set(lane, kNegativeIntercept, formula->negative_intercept);
    set(lane, kPivot, range_of(DType::int32).clamp(bits_of_count(formula->origin)));
  }
  store(block_, 0, rescaling);
  return true;
}

void BlockWriter::write_general_formulas() {
  store(block_, 0, Rescaling::general);
  for (std::int32_t lane = 0; lane < lanes_; ++lane) {
    const Multiplier multiplier = weights_.multiplier(channels_[lane]);
    set(lane, kStart, static_cast<std::int32_t>(folded_bias(lane)));
    set(lane, kOffset, problem_.output_zero_point - problem_.stored_bounds.min);
    set(lane, kMantissa, multiplier.mantissa);
    set(lane, kRightShift, -multiplier.shift);
  }
}

// float64 holds sum * mantissa exactly, and the result does not wrap.
bool BlockWriter::write_short_wide_formulas() {
  if (!problem_.wide_sums || problem_.type != DType::int16) return false;
  for (std::int32_t lane = 0; lane < lanes_; ++lane) {
    const Multiplier multiplier = weights_.multiplier(channels_[lane]);
    const auto bias = static_cast<double>(weights_.integer_bias(channels_[lane]));
    const double slope = std::ldexp(wide_mantissa(multiplier), multiplier.shift - 15);
    const double largest =
        std::abs(bias) + 0x1p15 * static_cast<double>(positive_sums_[lane] - negative_sums_[lane]);
    if (largest > 0x1p37 || largest * slope > 0x1p30) return false;
    set(lane, kWideSlope, slope);
    set(lane, kWideIntercept, bias * slope + 0.5);
  }
  store(block_, 0, Rescaling::two_sided);
  return true;
}

void BlockWriter::write_general_wide_formulas() {
  store(block_, 0, Rescaling::general);
  for (std::int32_t lane = 0; lane < lanes_; ++lane) {
    const Multiplier multiplier = weights_.multiplier(channels_[lane]);
    set(lane, kWideBias, folded_bias(lane));
    set<std::int64_t>(lane, kWideMantissa,
                      problem_.wide_sums ? wide_mantissa(multiplier) : multiplier.mantissa);
    set<std::int64_t>(lane, kWideShift, multiplier.shift);
  }
}

void BlockWriter::finish() {
  if (format_.scheme == Scheme::floats) {
    for (std::int32_t lane = 0; lane < lanes_; ++lane) {
      set(lane, kStart, weights_.float_bias(channels_[lane]));
    }
  } else if (format_.scheme == Scheme::doubles) {
    if (!write_short_wide_formulas()) write_general_wide_formulas();
  } else if (format_.is_neon()) {
    write_general_formulas();
    adapt_to_neon(format_, problem_, {block_, vectors_, lanes_, steps_, run_steps_});
  } else if (!write_short_formulas()) {
    write_general_formulas();
  }
}

}  // namespace plumb
