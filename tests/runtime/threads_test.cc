// The pool, and that no count of threads changes a byte.
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "platform/thread_pool.h"
#include "program/thread_judge.h"
#include "runtime/instance.h"
#include "support/random_graph.h"
#include "support/running.h"

namespace plumb::test {
namespace {

using namespace std::chrono_literals;

// The counts are plain integers, so ThreadSanitizer sees any job that is not ordered after the
// last.
// How many of 2,000 runs use threads, if they take these microseconds with and without.
int threaded_runs(ThreadJudge& judge, int with, int without) {
  int count = 0;
  for (int run = 0; run < 2000; ++run) {
    count += judge.uses_threads() ? 1 : 0;
    judge.record(std::chrono::microseconds(judge.uses_threads() ? with : without));
  }
  return count;
}

TEST(ThreadJudge, FollowsTheQuickerWay) {
  ThreadJudge judge;
  EXPECT_GT(threaded_runs(judge, 20, 30), 1940);
  EXPECT_LT(threaded_runs(judge, 40, 30), 330);
  EXPECT_LT(threaded_runs(judge, 40, 30), 40);
  EXPECT_GT(threaded_runs(judge, 20, 30), 1670);
}

TEST(ThreadJudge, LeavesLongRunsOnThreads) {
  ThreadJudge judge;
  EXPECT_EQ(threaded_runs(judge, 2000, 3000), 2000);
}

TEST(ThreadPool, RunsEachPartOnceWhetherItsWorkersWakeOrSleep) {
  constexpr int kMostParts = 9;
  for (const int threads : {1, 2, 5}) {
    const std::unique_ptr<platform::ThreadPool> pool =
        *platform::ThreadPool::create(threads, kMostParts);
    std::vector<int> counts(kMostParts);
    std::vector<int> expected(kMostParts);
    for (int job = 0; job < 1000; ++job) {
      if (job % 100 == 99) std::this_thread::sleep_for(2ms);
      const int parts = 1 + job * 7 % kMostParts;
      pool->run(parts, [&](int part, bool) { ++counts[part]; });
      for (int part = 0; part < parts; ++part) ++expected[part];
      ASSERT_EQ(counts, expected) << "job " << job << " on " << threads << " threads";
    }
  }
}

TEST(ThreadPool, WakesASleepingWorkerToRunPartsAtOnce) {
  const std::unique_ptr<platform::ThreadPool> pool = *platform::ThreadPool::create(2, 2);
  std::this_thread::sleep_for(20ms);
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  std::atomic<bool> worker_began = false;
  pool->run(2, [&](int, bool on_caller) {
    if (!on_caller) worker_began = true;
    while (!worker_began && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  });
  EXPECT_TRUE(worker_began);
}

int most_parts_of(const Program& program) {
  int parts = 1;
  for (const Step& step : program.steps) parts = std::max(parts, step.parts);
  return parts;
}

TEST(Threads, ChangeNoByteOfARandomGraph) {
  int split_plans = 0;
  for (std::uint32_t seed = 2000; seed < 2024 && !HasFailure(); ++seed) {
    const Graph graph = random_graph(seed, 6);
    ModelOptions options = {.target = seed % 4 == 0 ? Target::portable : Target::host,
                            .prefer = seed % 5 == 0 ? Preference::memory : Preference::speed};
    const SharedModel serial = compiled(graph, options);
    const Tensors expected = outputs_of(serial, graph);
    // More threads need more scratch, for which a limit must not trade the kernels.
    if (options.prefer == Preference::speed && seed % 2 == 1) {
      options.arena_limit = serial->program.arena_bytes;
    }
    for (const int threads : {2, 3, 7, 64}) {
      options.threads = threads;
      const SharedModel model = compiled(graph, options);
      EXPECT_TRUE(outputs_of(model, graph) == expected)
          << "seed " << seed << " on " << threads << " threads";
      split_plans += static_cast<int>(most_parts_of(model->program) > 1);
    }
  }
  EXPECT_GT(split_plans, 40);
}

}  // namespace
}  // namespace plumb::test
