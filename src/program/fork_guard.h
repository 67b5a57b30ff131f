// Keeps a forked child from hanging in a device's driver.
#pragma once

#include <memory>

#include "program/executor.h"

namespace plumb::inline program {

// For an executor that relies on a driver's threads, which a forked child lacks. In such a child,
// the result refuses to run, and its destruction does not call the driver.
std::unique_ptr<Executor> guard_against_fork(std::unique_ptr<Executor> executor);

}  // namespace plumb::inline program
