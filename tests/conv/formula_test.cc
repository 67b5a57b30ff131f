// The reference against the manual's formula, worked from the spec alone. This covers what TFLite
// cannot express, and shares neither the library's geometry nor its fixed-point code.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "conv/support/conv_case.h"
#include "conv/support/elements.h"
#include "conv/support/expected.h"
#include "plumb/owning_conv.h"

namespace plumb::conv_test {
namespace {

__extension__ using Int128 = __int128;

// A four-dimensional array, indexed as NHWC whatever its layout.
struct Array {
  Array(const TensorSpec& spec, Layout layout, const Bytes& bytes)
      : type(spec.type), nhwc(layout == Layout::nhwc), data(bytes.data()) {
    const Shape& s = spec.shape;
    const auto or_dense = [](std::int64_t given, std::int64_t dense) {
      return given ? given : dense;
    };
    inner = or_dense(nhwc ? spec.strides.pixel : spec.strides.row, s[3]);
    middle = or_dense(nhwc ? spec.strides.row : spec.strides.plane, s[2] * inner);
    outer = or_dense(spec.strides.image, s[1] * middle);
  }

  double operator()(int n, int y, int x, int c) const {
    const std::int64_t index = nhwc ? y * middle + x * inner + c : c * middle + y * inner + x;
    return read_element(type, data + (n * outer + index) * size_of(type));
  }

  DType type;
  bool nhwc;
  const std::byte* data;
  std::int64_t inner, middle, outer;
};

struct Axis {
  int outputs = 0;
  int pad = 0;
};

// Counts windows by sliding them.
Axis slide(int input, int filter, int stride, int dilation, const Padding& padding, int before,
           int after) {
  const int extent = (filter - 1) * dilation + 1;
  Axis axis = {0, before};
  if (padding.mode == Padding::Mode::same) {
    while (axis.outputs * stride < input) ++axis.outputs;
    axis.pad = std::max((axis.outputs - 1) * stride + extent - input, 0) / 2;
    return axis;
  }
  const int overhang = padding.rounding == Padding::Rounding::ceil ? stride - 1 : 0;
  while (axis.outputs * stride + extent <= before + input + after + overhang) ++axis.outputs;
  return axis;
}

template <class T>
T of_channel(std::span<const T> values, int channel, T otherwise = {}) {
  return values.empty() ? otherwise : values[channel % values.size()];
}

// M and the shift.
std::pair<std::int64_t, int> ratio_of(const ConvSpec& spec, int channel) {
  if (const auto& [multipliers, shifts] = spec.requantization; !multipliers.empty()) {
    return {of_channel(multipliers, channel), of_channel(shifts, channel)};
  }
  const double filter = of_channel(spec.filter.quant.scales, channel, spec.filter.quant.scale);
  double ratio = spec.input.quant.scale * filter;
  if (spec.filter.type == DType::uint8) ratio = static_cast<float>(ratio);
  ratio /= spec.output.quant.scale;
  int shift = 0;
  for (; ratio < 0.5; --shift) ratio *= 2;
  for (; std::llround(ratio * 0x1p31) >= 1LL << 31; ++shift) ratio /= 2;
  if (shift < -31) return {0, 0};
  return {std::llround(ratio * 0x1p31), shift};
}

Int128 divide_with_ties_up(Int128 value, int bits) {
  return (2 * value + (Int128{1} << bits)) >> (bits + 1);
}

std::int64_t requantize(const Recipe& r, Int128 sum, std::int64_t m, int shift) {
  const bool narrow =
      r.type != DType::int16 || (r.kind == conv::ConvKind::regular && r.bias_type == DType::int32 &&
                                 r.filter_type == DType::int8);
  if (!narrow) {
    const Int128 short_m = std::min<Int128>(divide_with_ties_up(m, 16), 0x7fff);
    return static_cast<std::int32_t>(divide_with_ties_up(sum * short_m, 15 - shift));
  }
  const auto shifted = static_cast<std::int32_t>(sum * (Int128{1} << std::max(shift, 0)));
  const auto high = static_cast<double>(divide_with_ties_up(Int128{shifted} * m, 31));
  return std::llround(std::ldexp(high, std::min(shift, 0)));
}

class Formula {
 public:
  Formula(const ConvCase& conv, const ConvData& data)
      : r_(conv.recipe()),
        spec_(conv.spec()),
        bias_(data.bias),
        input_(spec_.input, r_.layout, data.input),
        filter_(spec_.filter, r_.filter_layout, data.filter),
        y_(slide(r_.input.height, r_.filter.height, r_.stride.height, r_.dilation.height,
                 r_.padding, r_.padding.top, r_.padding.bottom)),
        x_(slide(r_.input.width, r_.filter.width, r_.stride.width, r_.dilation.width, r_.padding,
                 r_.padding.left, r_.padding.right)) {}

  [[nodiscard]] Position end() const {
    return {r_.images, y_.outputs, x_.outputs, r_.groups * r_.group_outputs};
  }

  struct Value {
    double value;
    double tolerance;
  };

  [[nodiscard]] Value at(Position at) const {
    const auto [sum, magnitude] = products(at);
    const std::byte* bias = r_.has_bias ? &bias_[at.channel * size_of(r_.bias_type)] : nullptr;
    if (is_quantized(r_.type)) return {integer_output(std::llround(sum), bias, at.channel), 0};

    const double added = bias ? read_element(r_.bias_type, bias) : 0;
    const double value =
        std::clamp<double>(sum + added, spec_.activation.lower, spec_.activation.upper);
    const int terms = r_.filter.height * r_.filter.width * r_.group_inputs;
    const double summing = (terms + 2) * 0x1p-24 * (magnitude + std::abs(added));
    const double storing = std::max((std::abs(value) + summing) * 0x1p-11, 0x1p-25);
    return {value, r_.type == DType::float16 ? summing + storing : summing};
  }

 private:
  [[nodiscard]] double weight(int channel, int ky, int kx, int i) const {
    const Quantization& quant = spec_.filter.quant;
    const bool channels_last = r_.kind == conv::ConvKind::depthwise && spec_.filter.shape[0] == 1;
    return (channels_last ? filter_(0, ky, kx, channel) : filter_(channel, ky, kx, i)) -
           of_channel(quant.zero_points, channel, quant.zero_point);
  }

  // Their sum, which a double holds exactly for integers, and that of their magnitudes.
  [[nodiscard]] std::pair<double, double> products(Position at) const {
    std::pair<double, double> sums;
    const int first_input = at.channel / r_.group_outputs * r_.group_inputs;
    for (int ky = 0; ky < r_.filter.height; ++ky) {
      for (int kx = 0; kx < r_.filter.width; ++kx) {
        const int y = at.y * r_.stride.height + ky * r_.dilation.height - y_.pad;
        const int x = at.x * r_.stride.width + kx * r_.dilation.width - x_.pad;
        if (y < 0 || x < 0 || y >= r_.input.height || x >= r_.input.width) continue;
        for (int i = 0; i < r_.group_inputs; ++i) {
          const double product =
              (input_(at.image, y, x, first_input + i) - spec_.input.quant.zero_point) *
              weight(at.channel, ky, kx, i);
          sums.first += product;
          sums.second += std::abs(product);
        }
      }
    }
    return sums;
  }

  [[nodiscard]] double integer_output(Int128 sum, const std::byte* bias, int channel) const {
    if (bias)
      sum += r_.bias_type == DType::int64 ? load<std::int64_t>(bias) : load<std::int32_t>(bias);
    const auto [m, shift] = ratio_of(spec_, channel);
    const Quantization& output = spec_.output.quant;
    const auto stored = [&](float bound) -> double {
      if (spec_.activation.in_stored_units) return bound;
      return std::round(bound / output.scale) + static_cast<double>(output.zero_point);
    };
    const double bounded =
        std::clamp(static_cast<double>(requantize(r_, sum, m, shift) + output.zero_point),
                   stored(spec_.activation.lower), stored(spec_.activation.upper));
    return std::clamp<double>(bounded, range_of(r_.type).min, range_of(r_.type).max);
  }

  const Recipe& r_;
  const ConvSpec& spec_;
  const Bytes& bias_;
  Array input_;
  Array filter_;
  Axis y_;
  Axis x_;
};

template <class Conv>
void expect_formula(const ConvCase& conv) {
  const ConvData data = random_data(conv);
  ConvSpec spec = conv.spec();
  spec.target = Target::reference;
  auto reference = Owning<Conv>::create(spec, data.filter, data.bias);
  ASSERT_TRUE(reference) << reference.error().message();
  Bytes output(reference->needs().output_bytes);
  ASSERT_TRUE(reference->run(data.input, output));

  const Formula formula(conv, data);
  const auto [n, h, w, c] = formula.end();
  spec.output.shape = spec.layout == Layout::nhwc ? Shape{n, h, w, c} : Shape{n, c, h, w};
  ASSERT_EQ(reference->needs().output_shape, spec.output.shape);
  const Array actual(spec.output, spec.layout, output);
  int wrong = 0;
  for_each_element(formula.end(), {}, [&](Position at, int /*offset*/) {
    const auto [value, tolerance] = formula.at(at);
    wrong += !(std::abs(actual(at.image, at.y, at.x, at.channel) - value) <= tolerance);
  });
  EXPECT_EQ(wrong, 0);
}

TEST(ReferenceConv, FollowsTheFormula) {
  Random random(1);
  for (int i = 0; i < 1500 && !HasFailure(); ++i) {
    Recipe recipe = random_recipe(random, 1 << 15);
    // The formula does not say how a 64-bit product wraps.
    if (recipe.type == DType::int16) recipe.values = std::min(recipe.values, Values::extreme);
    SCOPED_TRACE(describe(recipe));
    const ConvCase conv(recipe);
    recipe.kind == conv::ConvKind::regular ? expect_formula<Conv2D>(conv)
                                           : expect_formula<DepthwiseConv2D>(conv);
  }
}

// Otherwise a kernel could pass by clamping, whatever its sums.
TEST(RandomCases, RealisticOutputsSeldomSaturate) {
  Random random(2);
  int outputs = 0;
  int saturated = 0;
  for (int i = 0; i < 200; ++i) {
    Recipe recipe = random_recipe(random, 1 << 15);
    if (is_float(recipe.type)) continue;
    recipe.values = Values::realistic;
    recipe.bounds = Bounds::none;
    const ConvCase conv(recipe);
    const Expected expected(conv, random_data(conv));
    for_each_output(conv.problem(), [&](Position /*at*/, int offset) {
      const double value = read_element(recipe.type, &expected.output()[offset]);
      saturated += value == range_of(recipe.type).min || value == range_of(recipe.type).max;
      ++outputs;
    });
  }
  EXPECT_LT(saturated, outputs / 3);
}

TEST(RandomCases, ComparisonSeesOneWrongOutput) {
  Random random(3);
  for (int i = 0; i < 100; ++i) {
    const ConvCase conv(random_recipe(random, 1 << 12));
    const Expected expected(conv, random_data(conv));
    const DType type = conv.recipe().type;
    Bytes output = expected.output();
    EXPECT_EQ(expected.difference(output), "");
    const auto first = static_cast<float>(read_element(type, output.data()));
    if (is_float(type)) write_float(type, output.data(), first + 0.02F + std::abs(first) / 100);
    if (is_quantized(type)) output[0] ^= std::byte{1};
    EXPECT_NE(expected.difference(output), "") << describe(conv.recipe());
  }
}

}  // namespace
}  // namespace plumb::conv_test
