// AVERAGE_POOL_2D and MAX_POOL_2D. They work on stored values. If the output has another scale or
// zero point than the input, the pooled values are then requantized as by QUANTIZE.
#include "ops/nn/pool.h"

#include "ops/elementwise/unary.h"
#include "ops/framework/families.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

bool requantizes(const NodeView& view) {
  return is_quantized(view.input().type) && !same_quantization(view.input(), view.output());
}

// The fused activation is in the output's units, so it belongs to this step.
Result<UnaryRecipe> requantization(const NodeView& view, Target target) {
  PLUMB_TRY_VALUE(bounds, fused_stored_bounds(view));
  return requantize_recipe(view, bounds, target);
}

Result<PoolParams> describe_pool(const NodeView& view) {
  PLUMB_TRY(check_same_type(view, {DType::float32, DType::int8, DType::uint8, DType::int16}));
  const Tensor& input = view.input();
  if (input.shape.rank() != 4) return invalid("its input has rank ", input.shape.rank(), ", not 4");
  const Options& options = view.options();
  PLUMB_TRY_VALUE(window, make_window({input.shape[1], input.shape[2]}, options.filter,
                                      options.stride, {}, options.padding));
  PoolParams params = {.window = window,
                       .channels = input.shape[3],
                       .type = input.type,
                       .real_bounds = fused_real_bounds(view)};
  if (is_quantized(input.type)) {
    PLUMB_TRY_VALUE(bounds, fused_stored_bounds(view));
    params.stored_bounds = requantizes(view) ? range_of(input.type) : bounds;
  }
  return params;
}

Status infer_pool(Inference& inference) {
  PLUMB_TRY_VALUE(p, describe_pool(inference));
  if (requantizes(inference)) PLUMB_TRY(requantization(inference, Target::reference));
  inference.set_output_shape(
      {inference.input().shape[0], p.window.y.output, p.window.x.output, p.channels});
  return {};
}

Status lower_pool(Lowering& lowering) {
  PLUMB_TRY_VALUE(params, describe_pool(lowering));
  const Node& node = lowering.node();
  const Shape shape = lowering.output().shape;
  const TensorId pooled =
      requantizes(lowering) ? add_temporary(lowering, lowering.input(), shape) : node.outputs[0];
  const PoolRecipe recipe(node.op == Op::max_pool_2d ? table::max_pool : table::average_pool);
  emit_pool(lowering, recipe, params, shape[0], pooled).row_windows = {params.window.y};
  if (pooled == node.outputs[0]) return {};

  PLUMB_TRY_VALUE(to_output, requantization(lowering, lowering.target()));
  emit_unary(lowering, pooled, to_output, Reach::element);
  return {};
}

}  // namespace

Task& emit_pool(Lowering& lowering, const PoolRecipe& recipe, const PoolParams& params,
                std::int32_t images, TensorId output) {
  Task& task =
      lowering.emit(recipe.bind(lowering.target(), params), {lowering.node().inputs[0]}, {output});
  task.domain = split_outermost(
      {images, params.window.y.output, params.window.x.output, params.channels}, kElementGranule);
  return task;
}

std::span<const OpDefinition> pool_ops() {
  static constexpr OpDefinition kOps[] = {
      {Op::average_pool_2d, {}, infer_pool, lower_pool},
      {Op::max_pool_2d, {}, infer_pool, lower_pool},
  };
  return kOps;
}

}  // namespace plumb::ops
