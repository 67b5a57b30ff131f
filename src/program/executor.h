// Runs a Program.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/error.h"
#include "core/float_mode.h"
#include "plumb/model.h"
#include "program/program.h"

namespace plumb::inline program {

// Empty, or a counter per Program::steps to which a run adds how often it went through that step.
using StepCounts = std::span<std::int64_t>;

// What is particular to one run.
struct Bindings {
  std::byte* arena = nullptr;
  const std::byte* const* inputs = nullptr;
  std::byte* const* outputs = nullptr;
  std::byte* state = nullptr;
  std::size_t entry_point = 0;
  std::int64_t max_iterations = kDefaultMaxLoopIterations;  // Of all WHILE loops together.
  const std::atomic<bool>* stop = nullptr;  // Another thread may set it to interrupt the run.
  StepCounts counts = {};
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

inline Memory memory_of(const Program& program, const Bindings& bindings) {
  return {.arena = bindings.arena,
          .constants = program.constants.data(),
          .inputs = bindings.inputs,
          .outputs = bindings.outputs,
          .state = bindings.state,
          .weights = program.weights.addresses.data()};
}

// Runs one part of a step, under a DefaultFloatMode of the caller's. False if a kernel met bad
// data; `bad_data_error` says so in words.
[[nodiscard]] bool run_part(const Program& program, const Step& step, std::int32_t part,
                            const Bindings& bindings, Stopwatch& stopwatch);
Error bad_data_error(const Program& program, const Step& step);

// Fails if the run has been asked to stop, by `stop` or by platform::check_interrupt.
Status check_running(const Bindings& bindings);
// `jump` is the layer that closes the loop, if that is known.
Error endless_loop_error(const Layer* jump, std::int64_t max_iterations);

// Goes through the steps of an entry point, and follows their jumps. `run_step` takes the index of
// each step in its turn, and returns a Status. It has nothing to compute for a step that jumps.
template <class RunStep>
Status walk_steps(const Program& program, const Bindings& bindings, const RunStep& run_step) {
  const DefaultFloatMode float_mode;
  const EntryPoint& entry = program.entry_points[bindings.entry_point];
  for (const StateRing& ring : entry.rings) ring.advance(bindings.state);
  std::int64_t iterations = 0;
  for (std::int32_t index = entry.steps.begin; index < entry.steps.end;) {
    const Step& step = program.steps[index];
    if (step.checks_interrupt) PLUMB_TRY(check_running(bindings));
    PLUMB_TRY(run_step(index));
    if (!bindings.counts.empty()) ++bindings.counts[index];
    if (step.jump.kind == Jump::Kind::none) {
      ++index;
      continue;
    }
    const Layer& layer = program.layers[step.first_layer];
    if (step.jump.ends_iteration() && ++iterations > bindings.max_iterations) {
      return endless_loop_error(&layer, bindings.max_iterations);
    }
    index += follow(step.jump, layer, memory_of(program, bindings));
  }
  return {};
}

// What a session runs its Program with. `run` allocates nothing.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual Status run(const Bindings& bindings, LayerTimes times) = 0;
};

}  // namespace plumb::inline program
