// Pooling and reductions.
#include <algorithm>

#include "kernels/portable/arithmetic.h"
#include "kernels/reference/pool.h"
#include "kernels/reference/reduce.h"
#include "opencl/engine/translations.h"

namespace plumb::opencl {
namespace {

FloatUse floats_in(DType type, int function) {
  if (type != DType::float32) return FloatUse::none;
  return function == kGreatest ? FloatUse::rounding : FloatUse::inexact;
}

Combination scaled_total(const SumScaling& scaling, DType type) {
  return {kTotal, scaling.bias, ratio_of(scaling.multiplier), coding_of(type),
          bounds_of(range_of(type), scaling.output_zero_point)};
}

template <int kFunction>
LayerLaunches window_pool(const Layer& layer, const std::byte* params) {
  const auto p = load<PoolParams>(params);
  const auto axis = [](const WindowAxis& w) {
    return Axis{w.input, w.output, w.filter, w.stride, w.dilation, w.pad_before};
  };
  const Combination combination =
      kFunction == kTotal ? scaled_total(load<SumScaling>(params + sizeof p), p.type)
                          : Combination{.function = kFunction,
                                        .coding = coding_of(p.type),
                                        .bounds = bounds_of(p.stored_bounds, 0, p.real_bounds)};
  const PoolArguments arguments = {axis(p.window.y), axis(p.window.x), p.channels, combination};
  Launch launch = make_vector_launch("opencl::pool", layer, p.channels, arguments);
  // A team splits the window's columns, and each member should get a few.
  constexpr std::int32_t kLeastTeamColumns = 4 * kMostTeam;
  if (std::min(p.window.x.filter, p.window.x.input) >= kLeastTeamColumns &&
      launch.items <= kMaxBytes / kMostTeam) {
    launch.unit = Launch::Unit::teams;
    launch.define("TEAM");
  }
  return {{launch}, floats_in(p.type, kFunction)};
}

LayerLaunches reduction(const Layer& layer, const std::byte* params) {
  using reference::Reducer;
  const auto p = load<reference::ReduceParams>(params);
  const bool sums = p.reducer == Reducer::sum || p.reducer == Reducer::mean;
  if (p.count == 0 || !sums || (p.type != DType::float32 && !is_8bit(p.type))) return {};
  ReduceArguments arguments = {.count = p.count};
  arguments.combination =
      is_8bit(p.type) ? scaled_total(p.scaling, p.type)
                      : Combination{.function = p.reducer == Reducer::sum ? kTotal : kAverage,
                                    .bounds = bounds_of({})};
  static_assert(std::size(arguments.kept_sizes) == reference::ReduceParams::kMostAxes);
  for (int axis = 0; axis < reference::ReduceParams::kMostAxes; ++axis) {
    arguments.kept_sizes[axis] = p.kept[axis].size;
    arguments.kept_steps[axis] = p.kept[axis].stride;
    arguments.reduced_sizes[axis] = p.reduced[axis].size;
    arguments.reduced_steps[axis] = p.reduced[axis].stride;
  }
  Launch launch = make_launch("opencl::reduce", layer.output_shape.elements(), arguments);
  launch.define_type(p.type);
  return {{launch}, floats_in(p.type, kTotal)};
}

}  // namespace

std::span<const Translation> pooling_translations() {
  static constexpr Translation kTranslations[] = {
      {reference::average_pool_float, window_pool<kAverage>},
      {portable::average_pool_8bit, window_pool<kAverage>},
      {reference::max_pool_float, window_pool<kGreatest>},
      {portable::max_pool_8bit, window_pool<kGreatest>},
      {portable::scaled_sum_8bit, window_pool<kTotal>},
      {reference::reduce_float, reduction},
      {reference::sum_quantized, reduction}};
  return kTranslations;
}

}  // namespace plumb::opencl
