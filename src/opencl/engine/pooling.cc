// Pooling and reductions.
#include <algorithm>

#include "opencl/engine/translations.h"

namespace plumb::opencl {
namespace {

FloatUse floats_in(DType type, int function) {
  if (type != DType::float32) return FloatUse::none;
  return function == kPoolMaximum ? FloatUse::rounding : FloatUse::inexact;
}

Combination scaled_total(const SumScaling& scaling, DType type) {
  return {kTotal, scaling.bias, ratio_of(scaling.multiplier), coding_of(type),
          bounds_of(range_of(type), scaling.output_zero_point)};
}

LayerLaunches pool_launches(const Kernel& kernel, const Layer& layer, const PoolParams& p,
                            const Combination& combination) {
  const auto axis = [](const WindowAxis& w) {
    return Axis{w.input, w.output, w.filter, w.stride, w.dilation, w.pad_before};
  };
  const PoolArguments arguments = {axis(p.window.y), axis(p.window.x), p.channels, combination};
  Launch launch = make_vector_launch(kernel, layer, p.channels, arguments);
  // A team splits the window's columns, and each member should get a few.
  constexpr std::int32_t kMinTeamColumns = 4 * kMaxTeamSize;
  if (std::min(p.window.x.filter, p.window.x.input) >= kMinTeamColumns &&
      launch.items <= kMaxBytes / kMaxTeamSize) {
    launch.unit = Launch::Unit::teams;
    launch.define("TEAM");
  }
  return {{launch}, floats_in(p.type, combination.function)};
}

template <int kFunction>
LayerLaunches window_pool(const Call<PoolParams>& call) {
  const PoolParams& p = call.params;
  const bool takes_bytes = is_8bit(p.type) && (kFunction == kPoolMaximum || p.sums_fit_32_bits());
  if (p.type != DType::float32 && !takes_bytes) return {};
  return pool_launches(call.kernel, call.layer, p,
                       {.function = kFunction,
                        .coding = coding_of(p.type),
                        .bounds = bounds_of(p.stored_bounds, 0, p.real_bounds)});
}

LayerLaunches scaled_sum(const Call<ScaledSumParams>& call) {
  const auto& [pool, scaling] = call.params;
  return pool_launches(call.kernel, call.layer, pool, scaled_total(scaling, pool.type));
}

LayerLaunches reduction(const Call<ReduceParams>& call) {
  const ReduceParams& p = call.params;
  const bool sums = p.reducer == Reducer::sum || p.reducer == Reducer::mean;
  if (p.count == 0 || !sums || (p.type != DType::float32 && !p.bytes_sum_in_32_bits())) return {};
  ReduceArguments arguments = {.count = p.count};
  arguments.combination =
      is_8bit(p.type) ? scaled_total(p.scaling, p.type)
                      : Combination{.function = p.reducer == Reducer::sum ? kTotal : kAverage,
                                    .bounds = bounds_of({})};
  static_assert(std::size(arguments.kept_sizes) == ReduceParams::kMaxAxes);
  for (int axis = 0; axis < ReduceParams::kMaxAxes; ++axis) {
    arguments.kept_sizes[axis] = p.kept[axis].size;
    arguments.kept_steps[axis] = p.kept[axis].stride;
    arguments.reduced_sizes[axis] = p.reduced[axis].size;
    arguments.reduced_steps[axis] = p.reduced[axis].stride;
  }
  Launch launch = make_launch(call.kernel, call.layer.output_shape.elements(), arguments);
  launch.define_type(p.type);
  return {{launch}, floats_in(p.type, kTotal)};
}

}  // namespace

std::span<const Translation> pooling_translations() {
  static constexpr Translation kTranslations[] = {
      PLUMB_TRANSLATION(average_pool, pool, window_pool<kAverage>),
      PLUMB_TRANSLATION(max_pool, pool, window_pool<kPoolMaximum>),
      PLUMB_TRANSLATION(reduce, reduce, reduction),
      PLUMB_TRANSLATION(scaled_sum_8bit, pool, scaled_sum),
      PLUMB_TRANSLATION(sum_quantized, reduce, reduction),
  };
  return kTranslations;
}

}  // namespace plumb::opencl
