#include "program/threaded_executor.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/float_mode.h"
#include "platform/thread_pool.h"
#include "platform/threads.h"
#include "program/serial_executor.h"
#include "program/thread_judge.h"

namespace plumb::inline program {
namespace {

class ThreadedExecutor final : public Executor {
 public:
  ThreadedExecutor(const Program& program, std::unique_ptr<platform::ThreadPool> pool)
      : program_(program), pool_(std::move(pool)), judges_(program.entry_points.size()) {}

  Status run(const Bindings& bindings, LayerTimes times) override {
    const auto start = std::chrono::steady_clock::now();
    ThreadJudge& judge = judges_[bindings.entry_point];
    const bool uses_threads = judge.uses_threads();
    Stopwatch stopwatch(times);
    PLUMB_TRY(walk_steps(program_, bindings, [&](std::int32_t index) {
      const Step& step = program_.steps[index];
      const bool sound = step.parts > 1 && uses_threads ? run_parts(step, bindings, stopwatch)
                                                        : run_alone(step, bindings, stopwatch);
      return sound ? Status() : bad_data_error(program_, step);
    }));
    judge.record(std::chrono::steady_clock::now() - start);
    return {};
  }

 private:
  // A chain keeps its parts, since its schedules are made for them. A single layer runs whole.
  bool run_alone(const Step& step, const Bindings& bindings, Stopwatch& stopwatch) const {
    if (!step.is_chain()) return run_part(program_, {step.first_layer}, 0, bindings, stopwatch);
    for (std::int32_t part = 0; part < step.parts; ++part) {
      if (!run_part(program_, step, part, bindings, stopwatch)) return false;
    }
    return true;
  }

  // Times are the calling thread's; its wait for the others goes to the step's last layer.
  bool run_parts(const Step& step, const Bindings& bindings, Stopwatch& stopwatch) {
    std::atomic<bool> sound = true;
    pool_->run(step.parts, [&](int part, bool on_caller) {
      const DefaultFloatMode float_mode;
      Stopwatch untimed({});
      if (!run_part(program_, step, part, bindings, on_caller ? stopwatch : untimed)) sound = false;
    });
    stopwatch.lap(step.first_layer + step.layer_count - 1);
    return sound;
  }

  const Program& program_;
  std::unique_ptr<platform::ThreadPool> pool_;
  std::vector<ThreadJudge> judges_;  // By entry point.
};

}  // namespace

Result<std::unique_ptr<Executor>> make_cpu_executor(const Program& program) {
  int parts = 1;
  for (const Step& step : program.steps) parts = std::max(parts, step.parts);
  const int threads = std::min(parts, platform::usable_cores());
  if (threads == 1) return make_serial_executor(program);
  PLUMB_TRY_VALUE(pool, platform::ThreadPool::create(threads, parts));
  return {std::make_unique<ThreadedExecutor>(program, std::move(pool))};
}

}  // namespace plumb::inline program
