#include "platform/threads.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace plumb::platform {

int usable_cores() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

Outcome<> run_on_threads(std::size_t count, const std::function<Outcome<>()>& work) {
  // A future's destructor waits for its thread, so none outlives an early return.
  std::vector<std::future<Outcome<>>> threads(count);
  for (auto& thread : threads) thread = std::async(std::launch::async, std::cref(work));
  for (auto& thread : threads) PLUMB_TRY(thread.get());
  return {};
}

void sleep_forever() {
  while (true) pause();
}

}  // namespace plumb::platform
