// Runs and times a model in this process.
#pragma once

#include "runtime/runner.h"

namespace plumb::analysis {

Outcome<std::unique_ptr<runtime::Runner>> make_host_runner(runtime::SharedModel model);

}  // namespace plumb::analysis
