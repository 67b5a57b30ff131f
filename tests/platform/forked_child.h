// Checks a condition in a forked child.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace plumb::test {

// False also if the child hangs.
template <class Condition>
bool holds_in_forked_child(const Condition& holds) {
  constexpr unsigned kTimeLimitSeconds = 30;
  // A pool's workers fall asleep meanwhile. It is their wait that a child can never end.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const pid_t child = fork();
  if (child == 0) {
    alarm(kTimeLimitSeconds);
    _exit(holds() ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace plumb::test
