// QUANTIZE, DEQUANTIZE and CAST.
#include "kernels/reference/convert.h"

#include "ops/elementwise/unary.h"
#include "ops/framework/families.h"

namespace plumb::ops {
namespace {

Error no_conversion(const NodeView& view) {
  return unsupported("it does not convert ", view.input().type, " to ", view.output().type);
}

Result<Recipe> choose_cast(const NodeView& view, Target target) {
  const Kernel cast = PLUMB_KERNEL(reference, cast);
  const DType from = view.input().type;
  if (view.output().type != DType::float32 || target == Target::reference) return Recipe{cast};
  if (from == DType::float16) return Recipe{PLUMB_SIMD_KERNEL(target, widen_float16, cast)};
  if (!is_quantized(from)) return Recipe{cast};
  return make_recipe(PLUMB_SIMD_OR_REFERENCE(target, dequantize), Affine{});
}

Result<Recipe> choose_requantize(const NodeView& view, Target target) {
  PLUMB_TRY_VALUE(from, affine_of(view.input(), "input"));
  PLUMB_TRY_VALUE(to, affine_of(view.output(), "output"));
  PLUMB_TRY_VALUE(ratio, checked_multiplier(static_cast<double>(from.scale) / to.scale));
  return rescale_recipe(
      view, {from.zero_point, ratio, ratio, to.zero_point, range_of(view.output().type)}, target);
}

bool dequantizes(const NodeView& view) { return view.node().op == Op::dequantize; }

const Tensor& quantized_side(const NodeView& view) {
  return dequantizes(view) ? view.input() : view.output();
}

// Between float32 and a quantized type.
Result<Recipe> choose_affine(const NodeView& view, Target target) {
  const Tensor& tensor = quantized_side(view);
  const char* role = dequantizes(view) ? "input" : "output";
  if (!tensor.quant.per_channel()) {
    PLUMB_TRY_VALUE(affine, affine_of(tensor, role));
    return make_recipe(dequantizes(view) ? PLUMB_SIMD_OR_REFERENCE(target, dequantize)
                                         : PLUMB_SIMD_OR_REFERENCE(target, quantize),
                       affine);
  }

  const Shape& shape = view.input().shape;
  const std::int32_t axis = tensor.quant.axis;
  const auto channels = std::ssize(tensor.quant.scales);
  if (axis < 0 || axis >= shape.rank() || shape[axis] != channels) {
    return invalid("its ", role, " of shape ", shape, " has ", channels, " scales along axis ",
                   axis);
  }
  Recipe recipe = {dequantizes(view) ? PLUMB_KERNEL(reference, dequantize_per_channel)
                                     : PLUMB_KERNEL(reference, quantize_per_channel)};
  for (std::int32_t channel = 0; channel < channels; ++channel) {
    PLUMB_TRY_VALUE(affine, channel_affine(tensor, role, channel));
    recipe.append(affine);
  }
  return recipe;
}

Result<Recipe> choose_quantize(const NodeView& view, Target target) {
  const DType from = view.input().type;
  if (!is_quantized(view.output().type)) return no_conversion(view);
  if (from == DType::float32) return choose_affine(view, target);
  if (is_quantized(from) || from == DType::int32) return choose_requantize(view, target);
  return no_conversion(view);
}

Result<Recipe> choose_dequantize(const NodeView& view, Target target) {
  const DType from = view.input().type;
  if (view.output().type != DType::float32) return no_conversion(view);
  if (from == DType::float16) return choose_cast(view, target);
  if (is_quantized(from)) return choose_affine(view, target);
  return no_conversion(view);
}

void emit_per_channel(Lowering& lowering, const Recipe& recipe) {
  const Shape& shape = lowering.output().shape;
  const std::int32_t axis = quantized_side(lowering).quant.axis;
  Items items = {
      .rows = shape[axis], .input = lowering.input().type, .output = lowering.output().type};
  for (int inner = axis + 1; inner < shape.rank(); ++inner) items.row_items *= shape[inner];
  const auto images = static_cast<std::int32_t>(shape.elements() / items.rows / items.row_items);

  const Node& node = lowering.node();
  Task& task = lowering.emit(recipe.kernel, node.inputs, node.outputs, items, recipe.constants);
  task.domain = {.images = images, .rows = items.rows, .blocks = items.row_items};
  task.elementwise = true;
}

template <Chooser* kChoose>
constexpr OpDefinition quantization_op(Op op) {
  OpDefinition definition = unary_op<kChoose>(op);
  definition.lower = [](Lowering& lowering) -> Status {
    PLUMB_TRY_VALUE(recipe, kChoose(lowering, lowering.target()));
    const Tensor& tensor = quantized_side(lowering);
    if (is_quantized(tensor.type) && tensor.quant.per_channel()) {
      emit_per_channel(lowering, recipe);
    } else {
      emit_unary(lowering, lowering.node().inputs[0], recipe, Reach::element);
    }
    return {};
  };
  return definition;
}

}  // namespace

std::span<const OpDefinition> convert_ops() {
  static constexpr OpDefinition kOps[] = {
      unary_op<choose_cast>(Op::cast),
      quantization_op<choose_dequantize>(Op::dequantize),
      quantization_op<choose_quantize>(Op::quantize),
  };
  return kOps;
}

}  // namespace plumb::ops
