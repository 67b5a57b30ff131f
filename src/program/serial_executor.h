// Runs a Program on the calling thread.
#pragma once

#include <memory>

#include "program/executor.h"

namespace plumb::inline program {

std::unique_ptr<Executor> make_serial_executor(const Program& program);

}  // namespace plumb::inline program
