// The device's rows of the kernel table. Operators need know nothing of OpenCL: they lower as for
// the portable target, and a layer's family and parameters say all that there is to compute.
#pragma once

#include <cstddef>
#include <span>

#include "core/bytes.h"
#include "core/fixed_point.h"
#include "kernels/opencl/kernel.h"
#include "opencl/engine/layer_launches.h"

namespace plumb::opencl {

// What a row is given: a layer of its family, with the parameters decoded.
template <class Params>
struct Call {
  const Kernel& kernel;  // The row's own.
  const Layer& layer;
  Params params;
  const std::byte* tail;  // What follows the parameters.
};

struct Translation {
  table::FamilyId family;
  Kernel kernel;
  // No launches, if the row does not accept the layer.
  LayerLaunches (*translate)(const Kernel& kernel, const Layer& layer, const std::byte* params);
};

template <class Family, LayerLaunches (*kTranslate)(const Call<typename Family::Params>&)>
LayerLaunches decode_and_translate(const Kernel& kernel, const Layer& layer,
                                   const std::byte* params) {
  using Params = typename Family::Params;
  return kTranslate({kernel, layer, load<Params>(params), params + sizeof(Params)});
}

// The row of `family` whose launches of the kernel `function` are made by `translate`.
#define PLUMB_TRANSLATION(family, function, translate)           \
  Translation {                                                  \
    table::FamilyId::family, PLUMB_OPENCL_KERNEL(function),      \
        decode_and_translate<decltype(table::family), translate> \
  }

std::span<const Translation> elementwise_translations();
std::span<const Translation> pooling_translations();
std::span<const Translation> moving_translations();

inline constexpr std::span<const Translation> (*kTranslationLists[])() = {
    elementwise_translations, pooling_translations, moving_translations};

template <class Arguments>
Launch make_launch(const Kernel& kernel, std::int64_t items, const Arguments& arguments) {
  Launch launch = {kernel, items};
  launch.set_arguments(arguments);
  return launch;
}

// For a kernel with vectors over the output's innermost `channels`.
template <class Arguments>
Launch make_vector_launch(const Kernel& kernel, const Layer& layer, std::int32_t channels,
                          const Arguments& arguments) {
  const Contents& output = layer.output_contents[0];
  const std::int64_t pixels = output.bytes / output.element_bytes / channels;
  Launch launch = make_launch(kernel, pixels * divide_up(channels, int{kBlockLanes}), arguments);
  launch.unit = Launch::Unit::lanes;
  launch.define_type(layer.output_type);
  return launch;
}

inline Ratio ratio_of(Multiplier multiplier) { return {multiplier.mantissa, multiplier.shift}; }

}  // namespace plumb::opencl
