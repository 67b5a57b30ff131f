// The devices that can run a Program beside the CPU. Which there are is decided by the build.
#pragma once

#include <memory>
#include <string_view>

#include "program/executor.h"

namespace plumb::runtime {

// `device` and `tune` are as in ModelOptions.
struct Backend {
  // Moves to the device those layers that it can run.
  void (*place_layers)(Program& program, std::string_view device);
  Result<std::unique_ptr<Executor>> (*make_executor)(const Program& program,
                                                     std::string_view device, bool tune);
};

// Null for a target that is a CPU. Fails for a device that this build was made without.
Result<const Backend*> find_backend(Target target);

}  // namespace plumb::runtime
