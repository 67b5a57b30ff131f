// AVERAGE_POOL_2D and MAX_POOL_2D. As in TFLite, they work on stored values and never rescale.
#include "ops/nn/pool.h"

#include "kernels/portable/arithmetic.h"
#include "kernels/reference/pool.h"
#include "ops/framework/cortex_m.h"
#include "ops/framework/families.h"

namespace plumb::ops {
namespace {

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
    params.stored_bounds = bounds;
  }
  return params;
}

Status infer_pool(Inference& inference) {
  PLUMB_TRY_VALUE(p, describe_pool(inference));
  inference.set_output_shape(
      {inference.input().shape[0], p.window.y.output, p.window.x.output, p.channels});
  return {};
}

Status lower_pool(Lowering& lowering) {
  PLUMB_TRY_VALUE(params, describe_pool(lowering));
  const Kernel kernel = lowering.node().op == Op::max_pool_2d
                            ? max_pool_kernel(params, lowering.target())
                            : average_pool_kernel(params, lowering.target());
  Task& task = emit_pool(lowering, {kernel}, params, lowering.input().shape[0]);
  task.row_windows = {params.window.y};
  return {};
}

std::int64_t most_taps(const Window2D& window) {
  return std::int64_t{std::min(window.y.filter, window.y.input)} *
         std::min(window.x.filter, window.x.input);
}

}  // namespace

Kernel max_pool_kernel(const PoolParams& params, Target target) {
  Kernel kernel = params.type == DType::float32 ? PLUMB_KERNEL(reference, max_pool_float)
                                                : PLUMB_KERNEL(reference, max_pool_quantized);
  if (is_8bit(params.type)) {
    kernel = scalar_kernel(target, kernel, PLUMB_KERNEL(portable, max_pool_8bit));
  }
  return PLUMB_SIMD_KERNEL(target, max_pool, kernel);
}

Kernel average_pool_kernel(const PoolParams& params, Target target) {
  if (params.type == DType::float32) return PLUMB_SIMD_OR_REFERENCE(target, average_pool_float);
  Kernel kernel = PLUMB_KERNEL(reference, average_pool_quantized);
  // An int16 weighs as much as 256 bytes.
  const std::int32_t weight = is_8bit(params.type) ? 1 : 256;
  if (most_taps(params.window) * weight > PoolParams::kMostNarrowTaps) return kernel;
  if (is_8bit(params.type)) {
    kernel = scalar_kernel(target, kernel, PLUMB_KERNEL(portable, average_pool_8bit));
  }
  return PLUMB_SIMD_KERNEL(target, average_pool_quantized, kernel);
}

Task& emit_pool(Lowering& lowering, const Recipe& recipe, const PoolParams& params,
                std::int32_t images) {
  const Node& node = lowering.node();
  const Kernel kernel = or_cortex_m(recipe.kernel, lowering.target(), params.type, params.channels);
  Task& task = lowering.emit(kernel, {node.inputs[0]}, node.outputs, params, recipe.constants);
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
