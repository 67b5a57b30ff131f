// Which arithmetic kernels the Cortex-M targets have of their own.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/api/kernel.h"
#include "plumb/types.h"

namespace plumb::ops {

// The Cortex-M kernel that takes the same parameters as `portable`, if there is one for this
// target, type and number of pooled channels. Otherwise `portable`.
Kernel or_cortex_m(Kernel portable, Target target, DType type,
                   std::int32_t channels = std::numeric_limits<std::int32_t>::max());

}  // namespace plumb::ops
