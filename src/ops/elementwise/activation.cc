// Activations, and the other functions of one element.
#include <cmath>

#include "ops/elementwise/function_tables.h"
#include "ops/elementwise/unary.h"
#include "ops/framework/families.h"

namespace plumb::ops {
namespace {

Result<UnaryScales> unary_scales(const NodeView& view) {
  PLUMB_TRY_VALUE(input, affine_of(view.input(), "input"));
  PLUMB_TRY_VALUE(output, affine_of(view.output(), "output"));
  return UnaryScales{view.input().type, input, output};
}

// For floats, and for integers that stand for themselves.
UnaryRecipe plain_function(const NodeView& view, FunctionConstants function) {
  const bool of_floats = view.input().type == DType::float32;
  return {of_floats ? table::function_float : table::function_integer, function};
}

// For float32 and the 8-bit types.
Result<UnaryRecipe> plain_or_sampled(const NodeView& view, UnaryFunction function, Target target) {
  if (view.input().type == DType::float32) return plain_function(view, {function});
  PLUMB_TRY_VALUE(scales, unary_scales(view));
  return table_recipe(sampled_byte_table(scales, {function}), target);
}

// The quantized x for x >= 0 and slope * x below, within `activation`.
Result<UnaryRecipe> two_slopes(const NodeView& view, float slope, const Activation& activation,
                               Target target) {
  PLUMB_TRY_VALUE(scales, unary_scales(view));
  const Affine from = scales.input;
  const Affine to = scales.output;
  PLUMB_TRY_VALUE(positive, checked_multiplier(from.scale / to.scale));
  PLUMB_TRY_VALUE(negative, checked_multiplier(from.scale * slope / to.scale));
  return rescale_recipe(view,
                        {from.zero_point, positive, negative, to.zero_point,
                         stored_bounds(activation, scales.type, to.scale, to.zero_point)},
                        target);
}

template <class Function>
UnaryRecipe int16_table_recipe(const UnaryScales& scales, const Function& function) {
  return UnaryRecipe(table::lookup_int16,
                     sampled_int16_table(scales.input.scale, 0, scales.output.scale, function));
}

Result<UnaryRecipe> choose_relu(const NodeView& view, Target target) {
  using enum DType;
  PLUMB_TRY(check_same_type(view, {float32, int8, uint8, int16}));
  const Op op = view.node().op;
  const Activation bounds = op == Op::relu          ? Activation::relu()
                            : op == Op::relu6       ? Activation::relu6()
                            : op == Op::relu_0_to_1 ? Activation::clamp(0, 1)
                                                    : Activation::relu_n1_to_1();
  if (view.input().type != float32) return two_slopes(view, 1, bounds, target);
  return UnaryRecipe(table::clamp_float, RealRange{bounds.lower, bounds.upper});
}

Result<UnaryRecipe> choose_leaky_relu(const NodeView& view, Target target) {
  using enum DType;
  PLUMB_TRY(check_same_type(view, {float32, int8, uint8, int16}));
  const float alpha = view.options().alpha;
  if (!std::isfinite(alpha)) return invalid("its alpha is not a finite number");
  if (view.input().type != float32) return two_slopes(view, alpha, {}, target);
  return plain_function(view, {UnaryFunction::leaky_relu, alpha});
}

Result<UnaryRecipe> choose_abs(const NodeView& view, Target target) {
  using enum DType;
  PLUMB_TRY(check_same_type(view, {float32, int8, int16, int32}));
  if (is_scaled(view.input())) return two_slopes(view, -1, {}, target);
  return plain_function(view, {UnaryFunction::abs});
}

Result<UnaryRecipe> choose_neg(const NodeView& view, Target /*target*/) {
  PLUMB_TRY(check_same_type(view, {DType::float32, DType::int32, DType::int64}));
  return plain_function(view, {UnaryFunction::neg});
}

template <UnaryFunction kFunction>
Result<UnaryRecipe> choose_float_function(const NodeView& view, Target /*target*/) {
  PLUMB_TRY(check_same_type(view, {DType::float32}));
  return plain_function(view, {kFunction});
}

Result<UnaryRecipe> choose_elu(const NodeView& view, Target target) {
  PLUMB_TRY(check_same_type(view, {DType::float32, DType::int8}));
  return plain_or_sampled(view, UnaryFunction::elu, target);
}

Result<UnaryRecipe> choose_gelu(const NodeView& view, Target target) {
  PLUMB_TRY(check_same_type(view, {DType::float32, DType::int8, DType::uint8}));
  return plain_or_sampled(
      view, view.options().approximate ? UnaryFunction::gelu_by_tanh : UnaryFunction::gelu, target);
}

Result<UnaryRecipe> choose_exp(const NodeView& view, Target target) {
  PLUMB_TRY(check_same_type(view, {DType::float32, DType::int8, DType::int16}));
  if (view.input().type != DType::int16) return plain_or_sampled(view, UnaryFunction::exp, target);
  PLUMB_TRY_VALUE(scales, unary_scales(view));
  return int16_table_recipe(scales, [](float x) { return std::exp(x); });
}

Result<UnaryRecipe> choose_rsqrt(const NodeView& view, Target target) {
  using enum DType;
  PLUMB_TRY(check_same_type(view, {float32, int8, int16}));
  if (view.input().type == float32) return plain_function(view, {UnaryFunction::rsqrt});
  PLUMB_TRY_VALUE(scales, unary_scales(view));
  if (scales.type == int16) {
    const float most = 32767 * scales.output.scale;
    return int16_table_recipe(scales, [&](float x) { return x > 0 ? 1 / std::sqrt(x) : most; });
  }
  PLUMB_TRY_VALUE(table, rsqrt_table(scales));
  return table_recipe(table, target);
}

Result<UnaryRecipe> choose_hard_swish(const NodeView& view, Target target) {
  PLUMB_TRY(check_same_type(view, {DType::float32, DType::int8, DType::uint8}));
  if (view.input().type == DType::float32) {
    return plain_function(view, {UnaryFunction::hard_swish});
  }
  PLUMB_TRY_VALUE(scales, unary_scales(view));
  PLUMB_TRY_VALUE(table, hard_swish_table(scales));
  return table_recipe(table, target);
}

SigmoidConstants sigmoid_constants(float input_scale, bool is_tanh) {
  if (is_near_power_of_two(input_scale, -12)) return {3, 0};
  if (is_tanh && is_near_power_of_two(input_scale, -11)) return {6, 0};
  double multiplier = input_scale * 4096.0 * 3;
  std::int32_t shift = 0;
  for (; multiplier <= 32767.0 / 2 && shift <= 30; ++shift) multiplier *= 2;
  return {static_cast<std::int32_t>(std::min(multiplier, 0x1p30)), shift};
}

Result<UnaryRecipe> choose_sigmoid(const NodeView& view, Target target) {
  using enum DType;
  PLUMB_TRY(check_same_type(view, {float32, int8, uint8, int16}));
  const bool is_tanh = view.node().op == Op::tanh;
  if (view.input().type != int16) {
    return plain_or_sampled(view, is_tanh ? UnaryFunction::tanh : UnaryFunction::logistic, target);
  }
  PLUMB_TRY_VALUE(scales, unary_scales(view));
  if (!is_near_power_of_two(scales.output.scale, -15)) {
    return invalid("the scale of its int16 output must be 1/32768");
  }
  return UnaryRecipe(is_tanh ? table::tanh_int16 : table::logistic_int16,
                     sigmoid_constants(scales.input.scale, is_tanh));
}

Result<UnaryRecipe> choose_lookup(const NodeView& view, Target target) {
  return table_recipe(load<ByteTable>(view.input(1).data.bytes.data()), target);
}

}  // namespace

std::span<const OpDefinition> activation_ops() {
  constexpr OpDefinition kLookup = unary_op<choose_lookup>(Op::lookup);
  static constexpr OpDefinition kOps[] = {
      unary_op<choose_abs>(Op::abs),
      unary_op<choose_elu>(Op::elu),
      unary_op<choose_exp>(Op::exp),
      unary_op<choose_gelu>(Op::gelu),
      unary_op<choose_hard_swish>(Op::hard_swish),
      unary_op<choose_leaky_relu>(Op::leaky_relu),
      unary_op<choose_sigmoid>(Op::logistic),
      {Op::lookup, {2, 2}, kLookup.infer, kLookup.lower},
      unary_op<choose_neg>(Op::neg),
      unary_op<choose_relu>(Op::relu),
      unary_op<choose_relu>(Op::relu6),
      unary_op<choose_relu>(Op::relu_0_to_1),
      unary_op<choose_relu>(Op::relu_n1_to_1),
      unary_op<choose_rsqrt>(Op::rsqrt),
      unary_op<choose_float_function<UnaryFunction::sqrt>>(Op::sqrt),
      unary_op<choose_float_function<UnaryFunction::square>>(Op::square),
      unary_op<choose_sigmoid>(Op::tanh),
  };
  return kOps;
}

}  // namespace plumb::ops
