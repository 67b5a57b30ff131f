// Lets a host that handles Ctrl-C itself, such as Python, stop a long call.
//
// The host opens an InterruptScope around the call. Long loops call check_interrupt() between
// their steps, and pass its error on. Without a scope it never fails.
#pragma once

#include <chrono>
#include <functional>

#include "plumb/result.h"

namespace plumb::platform {

// How often the host is asked: too soon for a person to notice, and too seldom to cost time.
inline constexpr auto kInterruptPeriod = std::chrono::milliseconds(50);

// Covers the calls that this thread makes while it lives. Scopes may nest.
class InterruptScope {
 public:
  // `wants_to_stop` is called on this thread, at most once in each kInterruptPeriod.
  explicit InterruptScope(std::function<bool()> wants_to_stop);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  friend Status check_interrupt();

  std::function<bool()> wants_to_stop_;
  InterruptScope* outer_;
  std::chrono::steady_clock::time_point last_asked_ = std::chrono::steady_clock::now();
  bool was_interrupted_ = false;
};

// Fails from the moment when the host of this thread's scope has asked to stop.
Status check_interrupt();

}  // namespace plumb::platform
