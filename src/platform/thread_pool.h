// Runs the parts of a job at once, with little delay between jobs that take microseconds.
//
// A job is one call of run(), and a part is one piece of it. The workers are the pool's threads;
// the thread that calls run() takes parts too.
//
// Threads claim parts for themselves. Each begins with the part of its own number, so that data
// stays in its cache from job to job, and then takes any that nobody has begun. A worker that is
// asleep or has lost its core therefore delays nothing that it has not started.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/bytes.h"
#include "platform/fork_detector.h"
#include "plumb/result.h"

namespace plumb::platform {

// A forked child has none of the workers. There the caller runs every part, and the pool can be
// destroyed as usual.
class ThreadPool {
 public:
  // `threads` counts the caller's. No job has more than `max_parts` parts, which is below 2^16.
  static Result<std::unique_ptr<ThreadPool>> create(int threads, int max_parts);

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
  // A job's serial number, and in the low 16 bits its count of parts. A worker gets both in one
  // load, and a later job compares greater.
  using Job = std::uint64_t;
  static constexpr Job kPartsMask = 0xffff;
  static constexpr Job kStop = ~kPartsMask;

  // The last job in which a part was claimed, and the last in which it was finished.
  struct alignas(kCacheLine) Part {
    std::atomic<Job> claimed = 0;
    std::atomic<Job> finished = 0;
  };

  struct Workers;

  explicit ThreadPool(int max_parts);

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
  std::unique_ptr<Workers> workers_;
  ForkDetector fork_;
};

}  // namespace plumb::platform
