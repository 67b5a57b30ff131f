#include "program/fork_guard.h"

#include <utility>

#include "core/error.h"
#include "platform/fork_detector.h"

namespace plumb::inline program {
namespace {

class ForkGuard final : public Executor {
 public:
  explicit ForkGuard(std::unique_ptr<Executor> executor) : executor_(std::move(executor)) {}

  ~ForkGuard() override {
    if (!fork_.has_forked()) return;
    [[maybe_unused]] const Executor* const abandoned = executor_.release();
  }

  Status run(const Bindings& bindings, LayerTimes times) override {
    if (!fork_.has_forked()) return executor_->run(bindings, times);
    return unsupported("a session on a device cannot run in a forked child; start a new program");
  }

 private:
  std::unique_ptr<Executor> executor_;
  platform::ForkDetector fork_;
};

}  // namespace

std::unique_ptr<Executor> guard_against_fork(std::unique_ptr<Executor> executor) {
  return std::make_unique<ForkGuard>(std::move(executor));
}

}  // namespace plumb::inline program
