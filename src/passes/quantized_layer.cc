#include "passes/quantized_layer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/bytes.h"
#include "core/compiler.h"
#include "kernels/api/number.h"
#include "ops/framework/bias_scale.h"
#include "ops/nn/dense.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

// Nearly all channels vary widely, and a few of their terms show it. A channel is taken to have any
// value once those terms move it over this share of its type. That is always true, and loses next
// to nothing, but makes the time depend on the number of channels and not of weights.
constexpr double kWideShare = 1.0 / 16;

// A *look* is the terms that are added between two such tests.
constexpr std::int32_t kTermsPerLook = 16;

// Up to here, the product of a 64-bit sum and its 15-bit multiplier cannot wrap.
constexpr int kWideSumBits = 47;

// Two numbers for each term of a look: first one for a positive weight, then one for a negative.
using Look = std::array<std::int16_t, 2 * std::size_t{kTermsPerLook}>;

// So few products of 9 by 16 bits cannot overflow.
std::int32_t dot_product(const Look& weights, const Look& inputs) {
  std::int32_t sum = 0;
  PLUMB_UNROLL_BY(1)  // Or GCC would unroll it instead of using vectors.
  for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * inputs[i];
  return sum;
}

template <class T>
std::vector<T> take_values(const std::vector<T>& values, const ChannelList& channels) {
  std::vector<T> taken;
  taken.reserve(channels.size());
  for (const std::int32_t channel : channels) taken.push_back(values[channel]);
  return taken;
}

}  // namespace

QuantizedLayer::QuantizedLayer(ops::ConvLayer layer, const ConvProblem& problem,
                               std::int32_t input_channels)
    : layer_(std::move(layer)), problem_(problem), input_channels_(input_channels) {}

std::optional<QuantizedLayer> QuantizedLayer::of(const ops::NodeView& view,
                                                 std::int32_t input_channels) {
  const bool is_dense = view.node().op == Op::fully_connected;
  if (!is_dense && !is_convolution(view.node().op)) return {};
  const Tensor& filter = view.input(1);
  if (!filter.is_constant() || !is_8bit(filter.type) || filter.quant.block_size != 0) return {};
  if (view.has_input(2) && !view.input(2).is_constant()) return {};
  if (const auto bias = ops::bias_in_scale_of_sums(view); !bias || bias->has_value()) return {};

  Result<ops::ConvLayer> layer = is_dense ? ops::describe_dense(view) : ops::describe_conv(view);
  if (!layer) return {};
  const Result<ConvProblem> problem = conv::make_problem(layer->kind, layer->spec());
  // An int32 bias could not hold what is folded into 64-bit sums.
  if (!problem || (problem->wide_sums && problem->bias_type != DType::int64)) return {};
  const bool is_depthwise = layer->kind == conv::ConvKind::depthwise;
  if (problem->groups > 1 && !(is_depthwise && problem->group_outputs == 1)) return {};
  const std::int32_t depth = problem->input_channels();
  if (is_dense ? depth % input_channels != 0 : depth != input_channels) return {};
  // A dense filter gets its own rank back.
  layer->filter.shape = filter.shape;
  return QuantizedLayer(std::move(*layer), *problem, input_channels);
}

ConvWeights QuantizedLayer::weights_of(const ConvSpec& spec) const {
  return {problem_, spec, layer_.filter.data.bytes.data(), layer_.bias.data.bytes.data()};
}

// The weights of one output, less their zero point.
class QuantizedLayer::Row {
 public:
  Row(const QuantizedLayer& layer, std::int32_t output) {
    const Tensor& filter = layer.layer_.filter;
    const std::vector<std::int32_t>& zero_points = filter.quant.zero_points;
    const bool is_depthwise = layer.layer_.kind == conv::ConvKind::depthwise;
    stored_ = filter.data.bytes.data() + std::ptrdiff_t{output} * layer.problem_.filter.output;
    step_ = is_depthwise ? layer.problem_.output_channels() : 1;
    flip_ = sign_flip(filter.type);
    zero_ = flip_ + (zero_points.size() > 1 ? zero_points[output] : filter.quant.zero_point());
  }

  // Term t multiplies the input channel t % input_channels_, unless the layer is channelwise.
  std::int32_t operator[](std::int32_t term) const {
    return (load<std::uint8_t>(stored_, term * step_) ^ flip_) - zero_;
  }

  // The terms from `first` on, and zeros in place of those from `end` on.
  [[nodiscard]] Look look_at(std::int32_t first, std::int32_t end) const {
    using Bytes = std::uint8_t __attribute__((vector_size(kTermsPerLook)));
    using Shorts = std::int16_t __attribute__((vector_size(2 * kTermsPerLook)));
    Bytes stored = Bytes{} + static_cast<std::uint8_t>(zero_ ^ flip_);
    if (step_ == 1 && end - first >= kTermsPerLook) {
      stored = load<Bytes>(stored_ + first);
    } else {
      for (int i = 0; i < std::min(end - first, kTermsPerLook); ++i) {
        stored[i] = load<std::uint8_t>(stored_, (first + i) * step_);
      }
    }
    const Shorts weights =
        __builtin_convertvector(stored ^ static_cast<std::uint8_t>(flip_), Shorts) -
        static_cast<std::int16_t>(zero_);
    const Shorts halves[] = {weights & ~(weights >> 15), weights & weights >> 15};
    return std::bit_cast<Look>(halves);
  }

 private:
  const std::byte* stored_;
  std::ptrdiff_t step_;
  std::int32_t flip_;
  std::int32_t zero_;
};

IntegerRange QuantizedLayer::seen(IntegerRange stored) const {
  const std::int32_t min = stored.min - problem_.input_zero_point;
  const std::int32_t max = stored.max - problem_.input_zero_point;
  if (!problem_.y.padded() && !problem_.x.padded()) return {min, max};
  return {std::min(min, 0), std::max(max, 0)};
}

// Requantization never falls as the sum rises, unless some step of it wraps.
IntegerRange QuantizedLayer::results_of(SumRange sums, Multiplier multiplier) const {
  const int bits = problem_.wide_sums ? std::min(kWideSumBits, 30 - multiplier.shift)
                                      : 31 - std::max(multiplier.shift, 0);
  const std::int64_t limit = std::int64_t{1} << bits;
  if (multiplier.mantissa != 0 && (sums.min < -limit || sums.max >= limit)) {
    return problem_.stored_bounds;
  }
  const auto result = [&](std::int64_t sum) {
    const std::int64_t scaled = problem_.wide_sums
                                    ? rescale_wide(sum, multiplier)
                                    : rescale(static_cast<std::int32_t>(sum), multiplier);
    return problem_.stored_bounds.clamp(scaled + problem_.output_zero_point);
  };
  return {result(sums.min), result(sums.max)};
}

// The inputs that make the terms of a look as small as they can be, and as large.
struct QuantizedLayer::ExtremeInputs {
  Look for_least = {};
  Look for_most = {};

  void set(std::int32_t term, IntegerRange seen) {
    for_least[term] = for_most[kTermsPerLook + term] = static_cast<std::int16_t>(seen.min);
    for_most[term] = for_least[kTermsPerLook + term] = static_cast<std::int16_t>(seen.max);
  }
};

std::optional<QuantizedLayer::SumRange> QuantizedLayer::narrow_sums(
    std::int32_t output, std::int64_t bias, std::span<const ExtremeInputs> looks) const {
  // Only the decision to give up uses these, so they need not be exact.
  const TensorQuantization& quant = layer_.filter.quant;
  const double ratio = double{layer_.bare_spec.input.quant.scale} *
                       (quant.per_channel() ? quant.scales[output] : quant.scale());
  const double step = layer_.bare_spec.output.quant.scale;
  const double lowest = step * (problem_.stored_bounds.min - problem_.output_zero_point);
  const double highest = step * (problem_.stored_bounds.max - problem_.output_zero_point);

  const Row row(*this, output);
  const std::int32_t terms = problem_.terms();
  SumRange sums = {bias, bias};
  for (std::int32_t first = 0; first < terms; first += kTermsPerLook) {
    const Look weights = row.look_at(first, terms);
    const ExtremeInputs& inputs = looks[first / kTermsPerLook];
    sums.min += dot_product(weights, inputs.for_least);
    sums.max += dot_product(weights, inputs.for_most);
    const double reach = std::min(ratio * static_cast<double>(sums.max), highest) -
                         std::max(ratio * static_cast<double>(sums.min), lowest);
    if (reach > kWideShare * (highest - lowest)) return std::nullopt;
  }
  return sums;
}

ChannelRanges QuantizedLayer::output_ranges(const ChannelRanges& inputs) const {
  const std::int32_t terms = problem_.terms();
  std::vector<ExtremeInputs> looks(divide_up(terms, kTermsPerLook));
  const auto set_terms = [&](std::int32_t first, std::int32_t spacing, IntegerRange stored) {
    const IntegerRange range = seen(stored);
    for (std::int32_t term = first; term < terms; term += spacing) {
      looks[term / kTermsPerLook].set(term % kTermsPerLook, range);
    }
  };
  for (std::int32_t input = 0; input < input_channels_ && !is_channelwise(); ++input) {
    set_terms(input, input_channels_, inputs[input]);
  }

  const ConvSpec spec = layer_.spec();
  const ConvWeights weights = weights_of(spec);
  ChannelRanges outputs(problem_.output_channels(), problem_.stored_bounds);
  for (std::int32_t output = 0; output < std::ssize(outputs); ++output) {
    // Neighbours mostly have the same range.
    if (is_channelwise() && (output == 0 || inputs[output].min != inputs[output - 1].min ||
                             inputs[output].max != inputs[output - 1].max)) {
      set_terms(0, 1, inputs[output]);
    }
    const std::int64_t bias = weights.integer_bias(output);
    if (bias >> kWideSumBits != bias >> 63) continue;
    const std::optional<SumRange> sums = narrow_sums(output, bias, looks);
    if (sums) outputs[output] = results_of(*sums, weights.multiplier(output));
  }
  return outputs;
}

void QuantizedLayer::mark_needed_inputs(const ChannelRanges& inputs, const ChannelMarks& outputs,
                                        ChannelMarks& is_needed) const {
  ChannelList open;
  for (std::int32_t input = 0; input < input_channels_; ++input) {
    if (!is_needed[input] && !is_single_value(seen(inputs[input]))) open.push_back(input);
  }
  for (std::int32_t output = 0; output < std::ssize(outputs) && !open.empty(); ++output) {
    if (!outputs[output]) continue;
    const Row row(*this, output);
    std::erase_if(open, [&](std::int32_t input) {
      for (std::int32_t term = input; term < problem_.terms(); term += input_channels_) {
        if (row[term] != 0) is_needed[input] = true;
      }
      return is_needed[input];
    });
  }
}

Tensor QuantizedLayer::filter_for(const ChannelList& inputs, const ChannelList& outputs) const {
  const Tensor& filter = layer_.filter;
  const int last = filter.shape.rank() - 1;
  if (layer_.kind == conv::ConvKind::depthwise) {
    return take_channels(filter, last, problem_.output_channels(), outputs);
  }
  return take_channels(take_channels(filter, 0, problem_.output_channels(), outputs), last,
                       input_channels_, inputs);
}

Tensor QuantizedLayer::bias_for(const ChannelRanges& ranges, const ChannelList& inputs,
                                const ChannelList& outputs) const {
  // The value nearest to 0 stands in for an input, which is that of the padding if there is any.
  std::vector<std::pair<std::int32_t, std::int32_t>> stand_ins;
  for (std::int32_t input = 0; input < input_channels_ && !is_channelwise(); ++input) {
    const std::int32_t value = seen(ranges[input]).clamp(0);
    if (value != 0 && !std::ranges::binary_search(inputs, input)) {
      stand_ins.emplace_back(input, value);
    }
  }
  const ConvSpec spec = layer_.spec();
  const ConvWeights weights = weights_of(spec);
  Tensor bias = {layer_.bias.name, problem_.bias_type, {static_cast<std::int32_t>(outputs.size())}};
  std::vector<std::byte> bytes(bias.bytes());
  for (std::ptrdiff_t k = 0; k < std::ssize(outputs); ++k) {
    const Row row(*this, outputs[k]);
    // It wraps where the layer's own sum would.
    auto sum = static_cast<std::uint64_t>(weights.integer_bias(outputs[k]));
    for (const auto& [input, value] : stand_ins) {
      for (std::int32_t term = input; term < problem_.terms(); term += input_channels_) {
        sum += static_cast<std::uint64_t>(std::int64_t{row[term]} * value);
      }
    }
    if (bias.type == DType::int64) {
      store(bytes.data(), k, sum);
    } else {
      store(bytes.data(), k, static_cast<std::uint32_t>(sum));
    }
  }
  bias.data = share(std::move(bytes));
  return bias;
}

Tensor take_channels(const Tensor& constant, int axis, std::int32_t period,
                     const ChannelList& channels) {
  Tensor taken = constant;
  if (std::ssize(channels) == period) return taken;
  taken.shape[axis] = constant.shape[axis] / period * static_cast<std::int32_t>(channels.size());
  if (constant.quant.per_channel() && constant.quant.axis == axis) {
    taken.quant.scales = take_values(constant.quant.scales, channels);
    taken.quant.zero_points = take_values(constant.quant.zero_points, channels);
  }
  std::size_t run = size_of(constant.type);
  for (int inner = axis + 1; inner < constant.shape.rank(); ++inner) run *= constant.shape[inner];
  std::vector<std::byte> bytes(taken.bytes());
  std::byte* to = bytes.data();
  for (std::size_t start = 0; start < constant.bytes(); start += period * run) {
    const std::byte* const from = constant.data.bytes.data() + start;
    for (const std::int32_t channel : channels) {
      if (run == 1) {
        *to++ = from[channel];
      } else {
        to = std::copy_n(from + channel * run, run, to);
      }
    }
  }
  taken.data = share(std::move(bytes));
  return taken;
}

}  // namespace plumb::passes
