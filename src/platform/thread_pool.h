// Runs the parts of a job at once, with little delay between jobs that take microseconds.
//
// Parts are claimed, not assigned. Each thread begins with the part of its own number, so that data
// stays in its cache from job to job, and then takes any that nobody has begun. A worker that is
// asleep or has lost its core therefore delays nothing that it has not started.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/bytes.h"
#include "plumb/result.h"

namespace plumb::platform {

class ThreadPool {
 public:
  // `threads` counts the caller's. No job has more than `most_parts` parts, which is below 2^16.
  static Result<std::unique_ptr<ThreadPool>> create(int threads, int most_parts);

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls work(part, on_caller) for each part and returns when all are done. Part 0 runs on the
  // calling thread. It allocates nothing.
  template <class Work>
  void run(int parts, const Work& work) {
    context_ = &work;
    work_ = [](const void* context, int part, bool on_caller) {
      (*static_cast<const Work*>(context))(part, on_caller);
    };
    run_job(parts);
  }

 private:
  // A job's serial number, and in the low 16 bits its count of parts.
  using Job = std::uint64_t;
  static constexpr Job kPartsMask = 0xffff;
  static constexpr Job kStop = ~kPartsMask;

  // The last job for which a part was begun and finished.
  struct alignas(kCacheLine) Part {
    std::atomic<Job> claimed = 0;
    std::atomic<Job> finished = 0;
  };

  explicit ThreadPool(int most_parts) : parts_(most_parts) {}

  void run_job(int parts);
  void publish(Job job);
  void take_parts(Job job, int thread);
  Job await_job(Job previous);
  void serve(int thread);

  alignas(kCacheLine) std::atomic<Job> job_ = 0;
  void (*work_)(const void* context, int part, bool on_caller) = nullptr;
  const void* context_ = nullptr;

  alignas(kCacheLine) std::vector<Part> parts_;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wakeup_;
  std::vector<std::thread> workers_;
};

// How many threads this process can run at once.
int usable_cores();

}  // namespace plumb::platform
