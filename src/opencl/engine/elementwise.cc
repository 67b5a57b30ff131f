// Functions of one operand, and of two.
#include <algorithm>

#include "kernels/portable/arithmetic.h"
#include "kernels/reference/binary.h"
#include "kernels/reference/convert.h"
#include "kernels/reference/unary.h"
#include "opencl/engine/translations.h"

namespace plumb::opencl {
namespace {

// `arguments` lacks only the geometry. The device takes one axis of images.
LayerLaunches binary_launches(const Layer& layer, const std::byte* params,
                              BinaryArguments arguments, FloatUse floats = FloatUse::none) {
  const auto p = load<Broadcast>(params);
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
  return {{make_vector_launch("opencl::binary", layer, p.channels, arguments)}, floats};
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

LayerLaunches float_binary(const Layer& layer, const std::byte* params) {
  const auto c = load<PlainBinaryConstants>(params + sizeof(Broadcast));
  const int function = device_function(c.function);
  if (function < 0) return {};
  return binary_launches(layer, params,
                         {.function = function, .bounds = bounds_of({}, 0, c.bounds)},
                         function == kDivide ? FloatUse::division : FloatUse::rounding);
}

LayerLaunches stored_extreme(const Layer& layer, const std::byte* params) {
  const int function =
      device_function(load<PlainBinaryConstants>(params + sizeof(Broadcast)).function);
  if (function != kMaximum && function != kMinimum) return {};
  const BinaryInput input = {.coding = coding_of(layer.output_type)};
  return binary_launches(layer, params,
                         {.a = input,
                          .b = input,
                          .function = function,
                          .bounds = bounds_of(range_of(layer.output_type))});
}

template <int kFunction>
LayerLaunches quantized_binary(const Layer& layer, const std::byte* params) {
  const auto c = load<QuantizedBinaryConstants>(params + sizeof(Broadcast));
  const auto input = [&](int k) {
    return BinaryInput{
        {}, coding_of(layer.output_type, c.zero_points[k]), ratio_of(c.multipliers[k])};
  };
  return binary_launches(layer, params,
                         {.a = input(0),
                          .b = input(1),
                          .function = kFunction,
                          .left_shift = c.left_shift,
                          .second_sign = c.second_sign,
                          .ratio = ratio_of(c.output_multiplier),
                          .bounds = bounds_of(c.bounds, c.output_zero_point)});
}

// Its values count from the lowest of their type.
LayerLaunches linear_sum(const Layer& layer, const std::byte* params) {
  const auto c = load<LinearSumConstants>(params + sizeof(Broadcast));
  const std::int32_t lowest = range_of(layer.output_type).min;
  const Coding coding = coding_of(layer.output_type, lowest);
  return binary_launches(
      layer, params,
      {.a = {{}, coding, {c.weights[0]}},
       .b = {{}, coding, {c.weights[1]}},
       .function = kLinearSum,
       .ratio = {c.rounding, c.shift},
       .bounds = bounds_of({c.bounds.min + lowest, c.bounds.max + lowest}, c.offset + lowest)});
}

std::int32_t output_elements(const Layer& layer) {
  return layer.output_contents[0].bytes / layer.output_contents[0].element_bytes;
}

LayerLaunches table_lookup(const Layer& layer, const std::byte* /*params*/) {
  const UnaryArguments arguments = {output_elements(layer)};
  Launch launch =
      make_launch("opencl::lookup", divide_up(arguments.elements, int{kChunkBytes}), arguments);
  launch.constants_offset = sizeof(Items);
  return {{launch}};
}

LayerLaunches float_clamp(const Layer& layer, const std::byte* params) {
  const UnaryArguments arguments = {
      .function = kClamp, .bounds = bounds_of({}, 0, load<RealRange>(params + sizeof(Items)))};
  return {{make_launch("opencl::function", output_elements(layer), arguments)}, FloatUse::rounding};
}

LayerLaunches float_function(const Layer& layer, const std::byte* params) {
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
  const auto c = load<FunctionConstants>(params + sizeof(Items));
  const Equivalent* const found =
      std::ranges::find(kEquivalents, c.function, &Equivalent::function);
  if (found == std::end(kEquivalents)) return {};
  const UnaryArguments arguments = {.function = found->on_device, .factor = c.alpha};
  return {{make_launch("opencl::function", output_elements(layer), arguments)}, found->floats};
}

template <int kFunction>
LayerLaunches affine_conversion(const Layer& layer, const std::byte* params) {
  const auto items = load<Items>(params);
  const DType type = kFunction == kQuantize ? items.output : items.input;
  if (!is_8bit(type)) return {};
  const auto affine = load<Affine>(params + sizeof items);
  const UnaryArguments arguments = {.function = kFunction,
                                    .factor = affine.scale,
                                    .coding = coding_of(type, affine.zero_point),
                                    .bounds = bounds_of(range_of(type), affine.zero_point)};
  return {{make_launch("opencl::convert", output_elements(layer), arguments)},
          kFunction == kQuantize ? FloatUse::division : FloatUse::rounding};
}

}  // namespace

std::span<const Translation> elementwise_translations() {
  static constexpr Translation kTranslations[] = {
      {reference::binary_float, float_binary},
      {reference::binary_integer, stored_extreme},
      {reference::add_quantized, quantized_binary<kAdd>},
      {reference::prelu_quantized, quantized_binary<kPrelu>},
      {reference::squared_difference_quantized, quantized_binary<kSquaredDifference>},
      {portable::mul_8bit, quantized_binary<kMultiply>},
      {portable::linear_sum_8bit, linear_sum},
      {reference::lookup_8bit, table_lookup},
      {reference::clamp_float, float_clamp},
      {reference::function_float, float_function},
      {reference::quantize, affine_conversion<kQuantize>},
      {reference::dequantize, affine_conversion<kDequantize>}};
  return kTranslations;
}

}  // namespace plumb::opencl
