#include "program/thread_judge.h"

#include <gtest/gtest.h>

namespace plumb::test {
namespace {

// How many of 2,000 runs use threads, if they take these microseconds with and without.
int threaded_runs(ThreadJudge& judge, int with, int without) {
  int count = 0;
  for (int run = 0; run < 2000; ++run) {
    count += judge.uses_threads() ? 1 : 0;
    judge.record(std::chrono::microseconds(judge.uses_threads() ? with : without));
  }
  return count;
}

TEST(ThreadJudge, FollowsTheQuickerMode) {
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

}  // namespace
}  // namespace plumb::test
