// Runs and times a model in this process.
#pragma once

#include "runtime/runner.h"

namespace plumb::tools {

Outcome<std::unique_ptr<Runner>> make_host_runner(SharedModel model);

}  // namespace plumb::tools
