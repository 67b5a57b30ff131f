#include "platform/interrupt.h"

#include <utility>

namespace plumb::platform {
namespace {

thread_local InterruptScope* innermost_scope = nullptr;

}  // namespace

InterruptScope::InterruptScope(std::function<bool()> wants_to_stop)
    : wants_to_stop_(std::move(wants_to_stop)), outer_(std::exchange(innermost_scope, this)) {}

InterruptScope::~InterruptScope() { innermost_scope = outer_; }

Status check_interrupt() {
  InterruptScope* const scope = innermost_scope;
  if (scope == nullptr) return {};
  const auto now = std::chrono::steady_clock::now();
  if (!scope->was_interrupted_ && now - scope->last_asked_ >= kInterruptPeriod) {
    scope->last_asked_ = now;
    scope->was_interrupted_ = scope->wants_to_stop_();
  }
  if (!scope->was_interrupted_) return {};
  return Error(ErrorCode::system, "the call was interrupted");
}

}  // namespace plumb::platform
