// The CPU kernels that the device has equivalents of. Operators need know nothing of OpenCL: they
// lower as for the portable target, and the parameters say all that there is to compute.
#pragma once

#include <cstddef>
#include <span>

#include "core/fixed_point.h"
#include "opencl/engine/layer_launches.h"

namespace plumb::opencl {

struct Translation {
  KernelFunction* cpu_kernel;
  LayerLaunches (*translate)(const Layer& layer, const std::byte* params);
};

std::span<const Translation> elementwise_translations();
std::span<const Translation> pooling_translations();
std::span<const Translation> moving_translations();

template <class Arguments>
Launch make_launch(const char* kernel, std::int64_t items, const Arguments& arguments) {
  Launch launch = {kernel, items};
  launch.set_arguments(arguments);
  return launch;
}

// For a kernel with vectors over the output's innermost `channels`.
template <class Arguments>
Launch make_vector_launch(const char* kernel, const Layer& layer, std::int32_t channels,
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
