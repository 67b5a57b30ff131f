// Decides which layers of a Program run on the device.
#pragma once

#include <string_view>

#include "program/program.h"

namespace plumb::opencl {

// Gives those layers the device, and its kernels. It asks about the device only if float
// arithmetic decides an integer; without a device, such layers stay on the CPU.
void place_layers(Program& program, std::string_view device);

}  // namespace plumb::opencl
