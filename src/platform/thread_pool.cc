#include "platform/thread_pool.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/error.h"

namespace plumb::platform {
namespace {

// Waking a thread takes tens of microseconds, so an idle worker stays awake for this long. That
// covers the small layers between two large ones, and the gap between back-to-back runs.
constexpr auto kAwakeTime = std::chrono::microseconds(500);

// Spins for a few microseconds and then offers the core to any thread that is waiting for one.
// Returns whether the condition came to hold.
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

// All that a forked child must not destroy, since that would wait for threads which it lacks.
struct ThreadPool::Workers {
  std::mutex mutex;
  std::condition_variable wakeup;
  std::vector<std::thread> threads;
};

ThreadPool::ThreadPool(int max_parts) : parts_(max_parts), workers_(std::make_unique<Workers>()) {}

Result<std::unique_ptr<ThreadPool>> ThreadPool::create(int threads, int max_parts) {
  std::unique_ptr<ThreadPool> pool(new ThreadPool(max_parts));
  for (int thread = 1; thread < threads; ++thread) {
    try {
      pool->workers_->threads.emplace_back(&ThreadPool::serve, pool.get(), thread);
    } catch (const std::system_error& failure) {
      return make_error(ErrorCode::system, "cannot start thread ", thread + 1, " of ", threads,
                        ": ", failure.what());
    }
  }
  return pool;
}

ThreadPool::~ThreadPool() {
  if (fork_.has_forked()) {
    [[maybe_unused]] const Workers* const abandoned = workers_.release();
    return;
  }
  publish(kStop);
  for (std::thread& worker : workers_->threads) worker.join();
}

void ThreadPool::run_job(int parts) {
  if (fork_.has_forked()) {
    for (int part = 0; part < parts; ++part) work_(context_, part, true);
    return;
  }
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

// No wake-up is lost. This stores the job and then reads the count of sleepers, and a worker does
// the reverse. All four accesses are sequentially consistent, so at least one sees the other.
void ThreadPool::publish(Job job) {
  job_ = job;
  if (sleepers_ == 0) return;
  { const std::lock_guard wait_until_asleep(workers_->mutex); }
  workers_->wakeup.notify_all();
}

// Part 0 is the caller's, and the others are shared. A thread that comes late to a job finds them
// all claimed, and so never reads a stale `work_`.
void ThreadPool::take_parts(Job job, int thread) {
  const int shared_parts = static_cast<int>(job & kPartsMask) - 1;
  for (int turn = 0; turn < shared_parts; ++turn) {
    const int part = 1 + (thread + shared_parts - 1 + turn) % shared_parts;
    Job last = parts_[part].claimed.load(std::memory_order_relaxed);
    while (last < job && !parts_[part].claimed.compare_exchange_weak(last, job)) {
    }
    if (last >= job) continue;
    work_(context_, part, thread == 0);
    parts_[part].finished.store(job, std::memory_order_release);
  }
}

ThreadPool::Job ThreadPool::await_job(Job previous) {
  const auto has_new_job = [&] { return job_ != previous; };
  const auto sleep_at = std::chrono::steady_clock::now() + kAwakeTime;
  while (!spin_briefly(has_new_job)) {
    if (std::chrono::steady_clock::now() < sleep_at) continue;
    std::unique_lock lock(workers_->mutex);
    ++sleepers_;
    workers_->wakeup.wait(lock, has_new_job);
    --sleepers_;
  }
  return job_;
}

void ThreadPool::serve(int thread) {
  for (Job job = await_job(0); job != kStop; job = await_job(job)) take_parts(job, thread);
}

}  // namespace plumb::platform
