// Runs a Program.
#pragma once

#include <chrono>
#include <cstddef>
#include <span>

#include "plumb/result.h"
#include "program/program.h"

namespace plumb::inline program {

// The memory of one run.
struct Bindings {
  std::byte* arena = nullptr;
  const std::byte* const* inputs = nullptr;
  std::byte* const* outputs = nullptr;
};

// Empty, or a counter per Program::layers to which a run adds that layer's time.
using LayerTimes = std::span<std::chrono::nanoseconds>;

// Charges the time since the last lap to a layer.
class Stopwatch {
 public:
  explicit Stopwatch(LayerTimes times) : times_(times) {
    if (!times_.empty()) last_ = Clock::now();
  }

  void lap(std::size_t layer) {
    if (times_.empty()) return;
    const Clock::time_point now = Clock::now();
    times_[layer] += now - last_;
    last_ = now;
  }

 private:
  using Clock = std::chrono::steady_clock;

  LayerTimes times_;
  Clock::time_point last_;
};

// Runs one part of a step. False if a kernel met bad data; `bad_data_error` says so in words.
[[nodiscard]] bool run_part(const Program& program, const Step& step, std::int32_t part,
                            const Bindings& bindings, Stopwatch& stopwatch);
Error bad_data_error(const Program& program, const Step& step);

// What a session runs its Program with. `run` allocates nothing.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual Status run(const Bindings& bindings, LayerTimes times) = 0;
};

// Runs on the calling thread.
class SerialExecutor final : public Executor {
 public:
  explicit SerialExecutor(const Program& program) : program_(program) {}
  Status run(const Bindings& bindings, LayerTimes times) override;

 private:
  const Program& program_;
};

}  // namespace plumb::inline program
