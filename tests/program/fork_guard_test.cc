#include "program/fork_guard.h"

#include <gtest/gtest.h>

#include "platform/forked_child.h"

namespace plumb::test {
namespace {

// Counts its runs and its destruction, each of which would call a device's driver.
class CountingExecutor final : public Executor {
 public:
  explicit CountingExecutor(int& calls) : calls_(calls) {}
  ~CountingExecutor() override { ++calls_; }

  Status run(const Bindings& /*bindings*/, LayerTimes /*times*/) override {
    ++calls_;
    return {};
  }

 private:
  int& calls_;
};

TEST(ForkGuard, KeepsOnlyAChildFromTheDriver) {
  int calls = 0;
  auto guarded = guard_against_fork(std::make_unique<CountingExecutor>(calls));
  EXPECT_TRUE(holds_in_forked_child([&] {
    const bool ran = static_cast<bool>(guarded->run({}, {}));
    guarded.reset();
    return !ran && calls == 0;
  }));
  EXPECT_TRUE(guarded->run({}, {}));
  guarded.reset();
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace plumb::test
