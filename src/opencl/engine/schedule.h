// The order of a run's layers and transfers.
//
// The host and the device each have an arena and a state with the Program's layout. A tensor
// crosses only when the other side needs it, and at most once for each time that it is written.
// Variables are on the host between runs. So is all that is still needed wherever a step jumps, or
// a jump lands, which makes the transfers the same whichever way a run has come.
#pragma once

#include <cstdint>
#include <vector>

#include "program/program.h"

namespace plumb::opencl {

struct Action {
  enum class Kind : std::uint8_t { upload, download, on_device, on_cpu };

  Kind kind = Kind::on_cpu;
  std::int32_t layer = 0;  // That runs, or that a transfer is for. It is also the step.
  Operand tensor = {};     // Of a transfer.
  std::int32_t bytes = 0;
};

// What to do in each step of a Program that `place_layers` has seen.
std::vector<std::vector<Action>> schedule_of(const Program& program);

}  // namespace plumb::opencl
