// Functions of one operand, and of two.
#include <algorithm>

#include "opencl/engine/translations.h"

namespace plumb::opencl {
namespace {

// `arguments` lacks only the geometry. The device takes one axis of images.
template <class Constants>
LayerLaunches binary_launches(const Call<BinaryParams<Constants>>& call, BinaryArguments arguments,
                              FloatUse floats = FloatUse::none) {
  const Layer& layer = call.layer;
  const Broadcast& p = call.params.geometry;
  const Broadcast::ImageAxis& images = p.image_axes[0];
  if ((p.type != DType::float32 && !is_8bit(p.type)) || images.size != layer.domain.images)
    return {};
  const auto size = static_cast<std::int32_t>(size_of(p.type));
  for (int input = 0; input < 2; ++input) {
    const ByteStrides& strides = p.inputs[input];
    (input == 0 ? arguments.a : arguments.b).steps = {strides.image / size * images.steps[input],
                                                      strides.row / size, strides.column / size,
                                                      strides.channel / size};
  }
  arguments.rows = layer.domain.rows;
  arguments.columns = p.columns;
  arguments.channels = p.channels;
  return {{make_vector_launch(call.kernel, layer, p.channels, arguments)}, floats};
}

// -1 if the device lacks it.
int device_function(BinaryFunction function) {
  switch (function) {
    case BinaryFunction::add:
      return kAdd;
    case BinaryFunction::div:
      return kDivide;
    case BinaryFunction::maximum:
      return kMaximum;
    case BinaryFunction::minimum:
      return kMinimum;
    case BinaryFunction::mul:
      return kMultiply;
    case BinaryFunction::prelu:
      return kPrelu;
    case BinaryFunction::squared_difference:
      return kSquaredDifference;
    case BinaryFunction::sub:
      return kSubtract;
    default:
      return -1;
  }
}

LayerLaunches float_binary(const Call<BinaryParams<PlainBinaryConstants>>& call) {
  const auto& c = call.params.constants;
  const int function = device_function(c.function);
  if (function < 0) return {};
  return binary_launches(call, {.function = function, .bounds = bounds_of({}, 0, c.bounds)},
                         function == kDivide ? FloatUse::division : FloatUse::rounding);
}

LayerLaunches stored_extreme(const Call<BinaryParams<PlainBinaryConstants>>& call) {
  const int function = device_function(call.params.constants.function);
  if (function != kMaximum && function != kMinimum) return {};
  const BinaryInput input = {.coding = coding_of(call.layer.output_type)};
  return binary_launches(call, {.a = input,
                                .b = input,
                                .function = function,
                                .bounds = bounds_of(range_of(call.layer.output_type))});
}

template <int kFunction>
LayerLaunches quantized_binary(const Call<BinaryParams<QuantizedBinaryConstants>>& call) {
  const auto& c = call.params.constants;
  const auto input = [&](int k) {
    return BinaryInput{
        {}, coding_of(call.layer.output_type, c.zero_points[k]), ratio_of(c.multipliers[k])};
  };
  return binary_launches(call, {.a = input(0),
                                .b = input(1),
                                .function = kFunction,
                                .left_shift = c.left_shift,
                                .second_sign = c.second_sign,
                                .ratio = ratio_of(c.output_multiplier),
                                .bounds = bounds_of(c.bounds, c.output_zero_point)});
}

// Its values count from the lowest of their type.
LayerLaunches linear_sum(const Call<BinaryParams<LinearSumConstants>>& call) {
  const auto& c = call.params.constants;
  const std::int32_t lowest = range_of(call.layer.output_type).min;
  const Coding coding = coding_of(call.layer.output_type, lowest);
  return binary_launches(call, {.a = {{}, coding, {c.weights[0]}},
                                .b = {{}, coding, {c.weights[1]}},
                                .function = kLinearSum,
                                .ratio = {c.rounding, c.shift},
                                .bounds = bounds_of({c.bounds.min + lowest, c.bounds.max + lowest},
                                                    c.offset + lowest)});
}

std::int32_t output_elements(const Layer& layer) {
  return layer.output_contents[0].bytes / layer.output_contents[0].element_bytes;
}

LayerLaunches table_lookup(const Call<UnaryParams<ByteTable>>& call) {
  const UnaryArguments arguments = {output_elements(call.layer)};
  Launch launch =
      make_launch(call.kernel, divide_up(arguments.elements, int{kChunkBytes}), arguments);
  launch.constants_offset = sizeof(Items);
  return {{launch}};
}

LayerLaunches float_clamp(const Call<UnaryParams<RealRange>>& call) {
  const UnaryArguments arguments = {.function = kClamp,
                                    .bounds = bounds_of({}, 0, call.params.constants)};
  return {{make_launch(call.kernel, output_elements(call.layer), arguments)}, FloatUse::rounding};
}

LayerLaunches float_function(const Call<UnaryParams<FunctionConstants>>& call) {
  struct Equivalent {
    UnaryFunction function;
    int on_device;
    FloatUse floats = FloatUse::inexact;
  };
  using enum UnaryFunction;
  static constexpr Equivalent kEquivalents[] = {{abs, kAbs, FloatUse::rounding},
                                                {elu, kElu},
                                                {exp, kExp},
                                                {gelu, kGelu},
                                                {gelu_by_tanh, kGeluByTanh},
                                                {hard_swish, kHardSwish, FloatUse::division},
                                                {leaky_relu, kLeakyRelu, FloatUse::rounding},
                                                {logistic, kLogistic},
                                                {neg, kNegate, FloatUse::rounding},
                                                {rsqrt, kRsqrt, FloatUse::division},
                                                {sqrt, kSqrt, FloatUse::division},
                                                {square, kSquare, FloatUse::rounding},
                                                {tanh, kTanh}};
  const auto& c = call.params.constants;
  const Equivalent* const found =
      std::ranges::find(kEquivalents, c.function, &Equivalent::function);
  if (found == std::end(kEquivalents)) return {};
  const UnaryArguments arguments = {.function = found->on_device, .factor = c.alpha};
  return {{make_launch(call.kernel, output_elements(call.layer), arguments)}, found->floats};
}

template <int kFunction>
LayerLaunches affine_conversion(const Call<UnaryParams<Affine>>& call) {
  const auto items = call.params.geometry;
  const DType type = kFunction == kQuantize ? items.output : items.input;
  if (!is_8bit(type)) return {};
  const auto& affine = call.params.constants;
  const UnaryArguments arguments = {.function = kFunction,
                                    .factor = affine.scale,
                                    .coding = coding_of(type, affine.zero_point),
                                    .bounds = bounds_of(range_of(type), affine.zero_point)};
  return {{make_launch(call.kernel, output_elements(call.layer), arguments)},
          kFunction == kQuantize ? FloatUse::division : FloatUse::rounding};
}

}  // namespace

std::span<const Translation> elementwise_translations() {
  static constexpr Translation kTranslations[] = {
      PLUMB_TRANSLATION(add_quantized, binary, quantized_binary<kAdd>),
      PLUMB_TRANSLATION(binary_float, binary, float_binary),
      PLUMB_TRANSLATION(binary_integer, binary, stored_extreme),
      PLUMB_TRANSLATION(clamp_float, function, float_clamp),
      PLUMB_TRANSLATION(dequantize, convert, affine_conversion<kDequantize>),
      PLUMB_TRANSLATION(function_float, function, float_function),
      PLUMB_TRANSLATION(linear_sum_8bit, binary, linear_sum),
      PLUMB_TRANSLATION(lookup_8bit, lookup, table_lookup),
      PLUMB_TRANSLATION(mul_quantized, binary, quantized_binary<kMultiply>),
      PLUMB_TRANSLATION(prelu_quantized, binary, quantized_binary<kPrelu>),
      PLUMB_TRANSLATION(quantize, convert, affine_conversion<kQuantize>),
      PLUMB_TRANSLATION(squared_difference_quantized, binary, quantized_binary<kSquaredDifference>),
  };
  return kTranslations;
}

}  // namespace plumb::opencl
