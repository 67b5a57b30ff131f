// Threads for work that takes long. The layers of a model use thread_pool.h.
#pragma once

#include <cstddef>
#include <functional>

#include "text/text.h"

namespace plumb::platform {

// How many threads this process can run at once.
int usable_cores();

// Calls `work` on each of `count` new threads and waits for all. It fails if any of them did.
Outcome<> run_on_threads(std::size_t count, const std::function<Outcome<>()>& work);

// Stops the calling thread until the process ends.
[[noreturn]] void sleep_forever();

}  // namespace plumb::platform
