// Runs the parts of each step at once.
#pragma once

#include <memory>

#include "plumb/result.h"
#include "program/executor.h"

namespace plumb::inline program {

// It starts no more threads than the Program has parts or the process has cores, and so perhaps
// none.
Result<std::unique_ptr<Executor>> make_cpu_executor(const Program& program);

}  // namespace plumb::inline program
