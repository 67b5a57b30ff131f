// Runs a model that was compiled for a Cortex-M core: exports it, cross-compiles that, and starts
// QEMU.
#pragma once

#include "runtime/runner.h"

namespace plumb::tools {

Outcome<std::unique_ptr<Runner>> make_emulated_runner(SharedModel model);

}  // namespace plumb::tools
