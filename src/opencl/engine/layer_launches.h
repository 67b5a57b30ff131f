// Restates a layer that was lowered for a CPU as launches of the device's kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "opencl/driver/launch.h"
#include "program/program.h"

namespace plumb::opencl {

// What a device needs to give the CPU's bits.
enum class FloatUse : std::uint8_t {
  none,
  nearest,   // Rounding to nearest.
  rounding,  // That, and denormals.
  division,  // Those, and correct quotients and roots.
  inexact,   // No device will do: it sums or approximates.
};

struct LayerLaunches {
  std::vector<Launch> launches = {};  // Empty if the device has no kernel for the layer.
  FloatUse floats = FloatUse::none;
};

LayerLaunches launches_of(const Program& program, const Layer& layer);

}  // namespace plumb::opencl
