// The types, quantization and bounds of a spec.
#include <algorithm>
#include <cmath>

#include "conv/problem.h"
#include "core/error.h"
#include "core/quantization.h"

namespace plumb::conv {
namespace {

bool takes_filter(DType data, DType filter) {
  if (is_float(data)) return is_float(filter);
  return is_quantized(data) && (filter == data || filter == DType::int8);
}

bool takes_bias(DType data, DType bias) {
  if (is_float(data)) return is_float(bias);
  return bias == DType::int32 || (bias == DType::int64 && data == DType::int16);
}

DType usual_bias_type(DType data) {
  if (is_float(data)) return data;
  return data == DType::int16 ? DType::int64 : DType::int32;
}

Status set_types(ConvKind kind, const ConvSpec& spec, ConvProblem& p) {
  if (!takes_filter(p.type, spec.filter.type)) {
    return unsupported("there is no convolution of ", p.type, " data with a filter of ",
                       spec.filter.type);
  }
  if (spec.output.type != p.type) {
    return unsupported("the output is ", spec.output.type, " and the input ", p.type,
                       "; they must be alike");
  }
  p.filter_type = spec.filter.type;
  p.bias_type = spec.bias_type.value_or(usual_bias_type(p.type));
  if (!takes_bias(p.type, p.bias_type)) {
    return unsupported("there is no convolution of ", p.type, " data with a bias of ", p.bias_type);
  }
  const bool narrow_as_in_tflite =
      kind == ConvKind::regular && p.filter_type == DType::int8 && p.bias_type == DType::int32;
  p.wide_sums = p.type == DType::int16 && !narrow_as_in_tflite;
  p.half_sums = spec.half_sums && p.type == DType::float16 && p.filter_type == DType::float16;
  return {};
}

Status check_count(const char* name, std::size_t count, std::int32_t channels) {
  if (count <= 1 || count == static_cast<std::size_t>(channels)) return {};
  return invalid("there are ", count, " ", name, " for ", channels, " output channels");
}

Status check_zero_point(const char* name, DType type, std::int32_t zero_point) {
  if (type == DType::int16 && zero_point != 0) {
    return unsupported("the ", name, " zero point is ", zero_point, ", but int16 is symmetric");
  }
  if (range_of(type).contains(zero_point)) return {};
  return invalid("the ", name, " zero point ", zero_point, " is outside ", type);
}

Status set_zero_points(const ConvSpec& spec, ConvProblem& p) {
  for (const TensorSpec* tensor : {&spec.input, &spec.output}) {
    const char* name = tensor == &spec.input ? "input" : "output";
    if (!tensor->quant.scales.empty() || !tensor->quant.zero_points.empty()) {
      return unsupported("the ", name, " is quantized per channel; only a filter may be");
    }
    PLUMB_TRY(check_zero_point(name, p.type, tensor->quant.zero_point));
  }
  p.input_zero_point = spec.input.quant.zero_point;
  p.output_zero_point = spec.output.quant.zero_point;

  const Quantization& filter = spec.filter.quant;
  PLUMB_TRY(check_count("filter zero points", filter.zero_points.size(), p.output_channels()));
  // Unlike std::ranges::minmax, this loop vectorizes.
  std::int32_t min = filter.zero_points.empty() ? filter.zero_point : filter.zero_points[0];
  std::int32_t max = min;
  for (const std::int32_t zero_point : filter.zero_points) {
    min = std::min(min, zero_point);
    max = std::max(max, zero_point);
  }
  PLUMB_TRY(check_zero_point("filter", p.filter_type, min));
  PLUMB_TRY(check_zero_point("filter", p.filter_type, max));
  p.filter_zero_points = {min, max};
  return {};
}

Status check_scale(const char* name, float scale) {
  if (is_valid_scale(scale)) return {};
  return invalid("the ", name, " scale is ",
                 std::isnan(scale) ? "NaN"
                 : scale == 0      ? "zero"
                 : scale < 0       ? "negative"
                                   : "infinite");
}

Status check_scales(const ConvSpec& spec, std::int32_t channels) {
  const Quantization& filter = spec.filter.quant;
  PLUMB_TRY(check_scale("input", spec.input.quant.scale));
  PLUMB_TRY(check_scale("output", spec.output.quant.scale));
  PLUMB_TRY(check_count("filter scales", filter.scales.size(), channels));
  const std::span scales = filter.scales.empty() ? std::span(&filter.scale, 1) : filter.scales;
  const auto bad =
      std::ranges::find_if_not(scales, [](float scale) { return is_valid_scale(scale); });
  return bad == scales.end() ? Status() : check_scale("filter", *bad);
}

Status check_multiplier(const ConvSpec& spec, const ConvProblem& p, std::int32_t channel) {
  const auto [mantissa, shift] = channel_multiplier(spec, channel);
  if (mantissa < 0) return invalid("channel ", channel, " has the negative multiplier ", mantissa);
  const IntegerRange allowed = {Multiplier::kMinShift,
                                p.wide_sums ? Multiplier::kMaxWideShift : Multiplier::kMaxShift};
  if (allowed.contains(shift)) return {};
  return invalid("the ratio of channel ", channel, " has a shift of ", shift, ", outside ",
                 allowed.min, " to ", allowed.max);
}

Status check_ratios(const ConvSpec& spec, const ConvProblem& p) {
  const auto& [multipliers, shifts] = spec.requantization;
  if (multipliers.empty() != shifts.empty()) {
    return invalid("requantization needs both multipliers and shifts");
  }
  if (multipliers.empty()) {
    PLUMB_TRY(check_scales(spec, p.output_channels()));
    // A ratio from scales can only be too large.
    const std::span<const float> scales = spec.filter.quant.scales;
    return check_multiplier(spec, p, std::ranges::max_element(scales) - scales.begin());
  }
  PLUMB_TRY(check_count("multipliers", multipliers.size(), p.output_channels()));
  PLUMB_TRY(check_count("shifts", shifts.size(), p.output_channels()));
  for (std::int32_t channel = 0; channel < std::max(std::ssize(multipliers), std::ssize(shifts));
       ++channel) {
    PLUMB_TRY(check_multiplier(spec, p, channel));
  }
  return {};
}

Status set_bounds(const ConvSpec& spec, ConvProblem& p) {
  const Activation& activation = spec.activation;
  if (!(activation.lower <= activation.upper)) {
    return invalid("the activation's lower bound is above its upper bound, or one is NaN");
  }
  if (is_float(p.type)) {
    p.lower = activation.lower;
    p.upper = activation.upper;
    return {};
  }
  if (!activation.in_stored_units && activation != Activation::none() &&
      !is_valid_scale(spec.output.quant.scale)) {
    return invalid("real activation bounds need the output scale; give it, or use clamp_stored");
  }
  p.stored_bounds = stored_bounds(activation, p.type, spec.output.quant.scale, p.output_zero_point);
  return {};
}

}  // namespace

Status set_arithmetic(ConvKind kind, const ConvSpec& spec, ConvProblem& problem) {
  PLUMB_TRY(set_types(kind, spec, problem));
  if (is_quantized(problem.type)) {
    PLUMB_TRY(set_zero_points(spec, problem));
    PLUMB_TRY(check_ratios(spec, problem));
  }
  return set_bounds(spec, problem);
}

}  // namespace plumb::conv
