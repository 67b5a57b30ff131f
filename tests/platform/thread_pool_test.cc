#include "platform/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "forked_child.h"

namespace plumb::test {
namespace {

using namespace std::chrono_literals;
using platform::ThreadPool;

// The counts are plain integers, so ThreadSanitizer sees any job that is not ordered after the
// last.
TEST(ThreadPool, RunsEachPartOnceWhetherItsWorkersWakeOrSleep) {
  constexpr int kMaxParts = 9;
  for (const int threads : {1, 2, 5}) {
    const std::unique_ptr<ThreadPool> pool = *ThreadPool::create(threads, kMaxParts);
    std::vector<int> counts(kMaxParts);
    std::vector<int> expected(kMaxParts);
    for (int job = 0; job < 1000; ++job) {
      if (job % 100 == 99) std::this_thread::sleep_for(2ms);
      const int parts = 1 + job * 7 % kMaxParts;
      pool->run(parts, [&](int part, bool) { ++counts[part]; });
      for (int part = 0; part < parts; ++part) ++expected[part];
      ASSERT_EQ(counts, expected) << "job " << job << " on " << threads << " threads";
    }
  }
}

TEST(ThreadPool, WakesASleepingWorkerToRunPartsAtOnce) {
  const std::unique_ptr<ThreadPool> pool = *ThreadPool::create(2, 2);
  std::this_thread::sleep_for(20ms);
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  std::atomic<bool> worker_began = false;
  pool->run(2, [&](int, bool on_caller) {
    if (!on_caller) worker_began = true;
    while (!worker_began && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  });
  EXPECT_TRUE(worker_began);
}

TEST(ThreadPool, RunsAndIsFreedInAForkedChild) {
  std::unique_ptr<ThreadPool> pool = *ThreadPool::create(3, 3);
  EXPECT_TRUE(holds_in_forked_child([&] {
    std::vector<int> counts(3);
    for (int job = 0; job < 5; ++job) pool->run(3, [&](int part, bool) { ++counts[part]; });
    pool.reset();
    return counts == std::vector{5, 5, 5};
  }));
}

}  // namespace
}  // namespace plumb::test
