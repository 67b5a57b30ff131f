// MEAN, SUM, REDUCE_MAX, REDUCE_MIN and REDUCE_PROD.
#include "kernels/reference/reduce.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>

#include "kernels/portable/arithmetic.h"
#include "ops/framework/families.h"
#include "ops/nn/pool.h"

namespace plumb::ops {
namespace {

using reference::ReduceParams;
using reference::Reducer;

using AxisSet = std::bitset<Shape::kMaxRank>;

Result<AxisSet> reduced_axes(const NodeView& view) {
  PLUMB_TRY_VALUE(listed, view.constant_integers(1, "axes"));
  const int rank = view.input().shape.rank();
  AxisSet axes;
  if (rank == 0) return axes;
  for (const std::int64_t axis : listed) {
    if (axis < -rank || axis >= rank) {
      return invalid("its axis ", axis, " is outside an input of rank ", rank);
    }
    axes.set(axis < 0 ? axis + rank : axis);
  }
  return axes;
}

void set_reduction_geometry(const Shape& shape, AxisSet axes, ReduceParams& params) {
  int counts[2] = {};
  ReduceParams::Axis* last = nullptr;
  bool last_is_reduced = false;
  std::int32_t stride = 1;
  params.count = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    const bool is_reduced = axes[axis];
    if (last == nullptr || is_reduced != last_is_reduced) {
      last = is_reduced ? &params.reduced[counts[1]++] : &params.kept[counts[0]++];
      last->stride = stride;
      last_is_reduced = is_reduced;
    }
    last->size *= shape[axis];
    stride *= shape[axis];
    if (is_reduced) params.count *= shape[axis];
  }
}

// Divides by `count` as TFLite does, cutting the mantissa short.
Multiplier divided_by(Multiplier multiplier, std::int32_t count) {
  const std::int32_t bits =
      std::min<std::int32_t>(std::bit_width(static_cast<std::uint32_t>(count)) - 1,
                             multiplier.shift - Multiplier::kMinShift);
  return {static_cast<std::int32_t>((std::int64_t{multiplier.mantissa} << bits) / count),
          multiplier.shift - bits};
}

Result<SumScaling> reduction_scaling(const NodeView& view, const ReduceParams& params) {
  PLUMB_TRY_VALUE(from, affine_of(view.input(), "input"));
  PLUMB_TRY_VALUE(to, affine_of(view.output(), "output"));
  const std::int32_t count = std::max(params.count, 1);
  if (params.reducer == Reducer::product) {
    // Each factor brings its share of the output's scale, so that the product stays small.
    PLUMB_TRY_VALUE(ratio, checked_multiplier(from.scale / std::pow(to.scale, 1.0 / count),
                                              Multiplier::kMaxWideShift));
    return SumScaling{-from.zero_point, ratio, to.zero_point};
  }
  PLUMB_TRY_VALUE(ratio, checked_multiplier(static_cast<double>(from.scale) / to.scale));
  return SumScaling{static_cast<std::int32_t>(std::int64_t{-from.zero_point} * params.count),
                    params.reducer == Reducer::mean ? divided_by(ratio, count) : ratio,
                    to.zero_point};
}

Reducer reducer_of(Op op) {
  switch (op) {
    case Op::mean:
      return Reducer::mean;
    case Op::reduce_max:
      return Reducer::max;
    case Op::reduce_min:
      return Reducer::min;
    case Op::reduce_prod:
      return Reducer::product;
    default:
      return Reducer::sum;
  }
}

struct Reduction {
  AxisSet axes = {};
  ReduceParams params = {};
  Kernel kernel = {};  // The reference.
};

Result<Reduction> describe_reduction(const NodeView& view) {
  using enum DType;
  const Tensor& input = view.input();
  const Reducer reducer = reducer_of(view.node().op);
  PLUMB_TRY(reducer == Reducer::product
                ? check_same_type(view, {float32, int8, int16, int32, int64})
                : check_same_type(view, {float32, int8, uint8, int16, int32, int64}));
  PLUMB_TRY_VALUE(axes, reduced_axes(view));
  ReduceParams params = {.reducer = reducer, .type = input.type};
  set_reduction_geometry(input.shape, axes, params);
  if (input.type == float32) return Reduction{axes, params, PLUMB_KERNEL(reference, reduce_float)};

  const bool selects = reducer == Reducer::max || reducer == Reducer::min;
  const bool keeps_scale = input.quant.scale() == view.output().quant.scale() &&
                           input.quant.zero_point() == view.output().quant.zero_point();
  if (selects && is_scaled(input) && !keeps_scale) {
    return invalid("its input and output must have the same scale and zero point");
  }
  // TFLite's int16 SUM adds the stored values, and wraps.
  const bool wraps = reducer == Reducer::sum && input.type == int16 && keeps_scale;
  if (selects || wraps || !is_scaled(input)) {
    return Reduction{axes, params, PLUMB_KERNEL(reference, reduce_integer)};
  }
  PLUMB_TRY_VALUE(scaling, reduction_scaling(view, params));
  params.scaling = scaling;
  return Reduction{axes, params,
                   reducer == Reducer::product ? PLUMB_KERNEL(reference, product_quantized)
                                               : PLUMB_KERNEL(reference, sum_quantized)};
}

Status infer_reduction(Inference& inference) {
  PLUMB_TRY_VALUE(reduction, describe_reduction(inference));
  const Shape& input = inference.input().shape;
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!reduction.axes[axis]) {
      shape.push_back(input[axis]);
    } else if (inference.options().keep_dims) {
      shape.push_back(1);
    }
  }
  inference.set_output_shape(shape);
  return {};
}

// A reduction of adjacent axes with others inside them is a pooling of one row.
std::optional<PoolParams> as_pooling(const ReduceParams& p) {
  const ReduceParams::Axis& axis = p.reduced[0];
  const bool fits = p.count == axis.size && axis.stride > 1 && p.count > 0 &&
                    p.count <= PoolParams::kMostNarrowTaps;
  if (!fits || (p.type != DType::float32 && !is_8bit(p.type))) return std::nullopt;
  return PoolParams{.window = {.x = {.input = p.count, .filter = p.count}},
                    .channels = axis.stride,
                    .type = p.type,
                    .stored_bounds = range_of(p.type)};
}

std::optional<Recipe> pooling_recipe(const ReduceParams& p, const PoolParams& pool, Target target) {
  if (p.reducer == Reducer::max) return Recipe{max_pool_kernel(pool, target)};
  if (is_8bit(p.type) && (p.reducer == Reducer::mean || p.reducer == Reducer::sum)) {
    return make_recipe(
        PLUMB_SIMD_KERNEL(target, scaled_sum_8bit, PLUMB_KERNEL(portable, scaled_sum_8bit)),
        p.scaling);
  }
  if (p.reducer == Reducer::mean) return Recipe{average_pool_kernel(pool, target)};
  return std::nullopt;
}

Kernel reduction_kernel(const Reduction& reduction, Target target) {
  const ReduceParams& p = reduction.params;
  const bool sums_runs = (p.reducer == Reducer::mean || p.reducer == Reducer::sum) &&
                         p.count == p.reduced[0].size && p.reduced[0].stride == 1 && p.count > 0 &&
                         p.count <= PoolParams::kMostNarrowTaps;
  // A float sum that cancels is too sensitive to its order.
  if (sums_runs && p.type == DType::float32 && p.reducer == Reducer::mean) {
    return PLUMB_SIMD_KERNEL(target, mean_runs_float, reduction.kernel);
  }
  if (sums_runs && is_8bit(p.type))
    return PLUMB_SIMD_KERNEL(target, sum_runs_8bit, reduction.kernel);
  return reduction.kernel;
}

Status lower_reduction(Lowering& lowering) {
  PLUMB_TRY_VALUE(reduction, describe_reduction(lowering));
  const auto outputs = static_cast<std::int32_t>(lowering.output().shape.elements());
  const std::optional<PoolParams> pool = as_pooling(reduction.params);
  if (pool && lowering.target() != Target::reference) {
    if (const auto recipe = pooling_recipe(reduction.params, *pool, lowering.target())) {
      emit_pool(lowering, *recipe, *pool, outputs / pool->channels);
      return {};
    }
  }
  const Node& node = lowering.node();
  Task& task = lowering.emit(reduction_kernel(reduction, lowering.target()), {node.inputs[0]},
                             node.outputs, reduction.params);
  task.domain = split_outermost({.blocks = outputs}, 1);
  return {};
}

}  // namespace

std::span<const OpDefinition> reduce_ops() {
  static constexpr OpDefinition kOps[] = {
      {Op::mean, {2, 2}, infer_reduction, lower_reduction},
      {Op::reduce_max, {2, 2}, infer_reduction, lower_reduction},
      {Op::reduce_min, {2, 2}, infer_reduction, lower_reduction},
      {Op::reduce_prod, {2, 2}, infer_reduction, lower_reduction},
      {Op::sum, {2, 2}, infer_reduction, lower_reduction},
  };
  return kOps;
}

}  // namespace plumb::ops
