// Shields Plumb's arithmetic from the calling thread's floating-point mode.
#pragma once

#include <cstdint>

namespace plumb {

// While it lives, this thread rounds to nearest, keeps denormal numbers and traps on nothing. Audio
// programs in particular change that mode, and both multipliers and the vector kernels' integers
// depend on it. It costs one read of a register if the mode is the default already.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  ~DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::uint32_t callers_mode_;
};

}  // namespace plumb
