#include "platform/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <system_error>

#include "core/error.h"

namespace plumb::platform {
namespace {

// Waking a thread takes tens of microseconds, so a worker outwaits the small layers between two
// large ones, and the gap between back-to-back runs, before it sleeps.
constexpr auto kAwakeTime = std::chrono::microseconds(500);

// Spins for a few microseconds and then offers the core to any thread that is waiting for one.
template <class Condition>
bool spin_briefly(const Condition& holds) {
  constexpr int kSpins = 128;
  for (int spin = 0; spin < kSpins; ++spin) {
    if (holds()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

int usable_cores() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

Result<std::unique_ptr<ThreadPool>> ThreadPool::create(int threads, int most_parts) {
  std::unique_ptr<ThreadPool> pool(new ThreadPool(most_parts));
  for (int thread = 1; thread < threads; ++thread) {
    try {
      pool->workers_.emplace_back(&ThreadPool::serve, pool.get(), thread);
    } catch (const std::system_error& failure) {
      return make_error(ErrorCode::system, "cannot start thread ", thread + 1, " of ", threads,
                        ": ", failure.what());
    }
  }
  return pool;
}

ThreadPool::~ThreadPool() {
  publish(kStop);
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run_job(int parts) {
  const Job job = (job_.load(std::memory_order_relaxed) | kPartsMask) + 1 + parts;
  publish(job);
  work_(context_, 0, true);
  take_parts(job, 0);
  for (int part = 1; part < parts; ++part) {
    const auto is_done = [&] {
      return parts_[part].finished.load(std::memory_order_acquire) == job;
    };
    while (!spin_briefly(is_done)) {
    }
  }
}

// Either this sees a sleeper, or the sleeper sees the job: both accesses are sequentially
// consistent.
void ThreadPool::publish(Job job) {
  job_ = job;
  if (sleepers_ == 0) return;
  { const std::lock_guard wait_until_asleep(mutex_); }
  wakeup_.notify_all();
}

// A thread that comes late to a job finds all its parts claimed, and so never reads a stale
// `work_`.
void ThreadPool::take_parts(Job job, int thread) {
  const int shared = static_cast<int>(job & kPartsMask) - 1;
  for (int turn = 0; turn < shared; ++turn) {
    const int part = 1 + (thread + shared - 1 + turn) % shared;
    Job last = parts_[part].claimed.load(std::memory_order_relaxed);
    while (last < job && !parts_[part].claimed.compare_exchange_weak(last, job)) {
    }
    if (last >= job) continue;
    work_(context_, part, thread == 0);
    parts_[part].finished.store(job, std::memory_order_release);
  }
}

ThreadPool::Job ThreadPool::await_job(Job previous) {
  const auto has_news = [&] { return job_ != previous; };
  const auto bedtime = std::chrono::steady_clock::now() + kAwakeTime;
  while (!spin_briefly(has_news)) {
    if (std::chrono::steady_clock::now() < bedtime) continue;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wakeup_.wait(lock, has_news);
    --sleepers_;
  }
  return job_;
}

void ThreadPool::serve(int thread) {
  for (Job job = await_job(0); job != kStop; job = await_job(job)) take_parts(job, thread);
}

}  // namespace plumb::platform
