// Runs a Program on an OpenCL device, and on the CPU those layers that the device lacks.
#pragma once

#include <memory>
#include <string_view>

#include "program/executor.h"

namespace plumb::opencl {

// `device` and `tune` are as in ModelOptions. All that can fail but the run itself fails here.
Result<std::unique_ptr<Executor>> make_executor(const Program& program, std::string_view device,
                                                bool tune);

}  // namespace plumb::opencl
