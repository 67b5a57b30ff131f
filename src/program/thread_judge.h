// Decides whether a session's runs should use its threads.
//
// Handing data to another core costs far more if the two share no cache, and a process cannot know
// where its threads are. That can outweigh all that threads gain on a small model. So the judge
// measures. There are two modes, with threads and without, which give the same results. Runs go
// through a cycle of three phases:
//
//   steady     kMinSteadyRuns to kMaxSteadyRuns runs in the preferred mode
//   baseline   kTimedRuns more in the preferred mode, of which the best time is kept
//   trial      kTimedRuns in the other mode, likewise
//
// If the trial beats the baseline, its mode becomes the preferred one. Otherwise the next steady
// phase is twice as long, so that trials grow rare while they keep losing.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace plumb::inline program {

class ThreadJudge {
 public:
  using Duration = std::chrono::nanoseconds;

  // The mode for the next run.
  [[nodiscard]] bool uses_threads() const {
    return phase_ == Phase::trial ? !prefers_threads_ : prefers_threads_;
  }

  // Takes the time of that run.
  void record(Duration time) {
    if (prefers_threads_ && phase_ != Phase::trial && time > kLongRun) {
      begin(Phase::steady, kMinSteadyRuns);
      return;
    }
    best_time_ = std::min(best_time_, time);
    if (--runs_left_ == 0) end_phase();
  }

 private:
  enum class Phase : std::uint8_t { steady, baseline, trial };

  // Threads repay a run as long as this on any CPU, and a trial would be a noticeable delay. So
  // such runs never leave the steady phase.
  static constexpr Duration kLongRun = std::chrono::milliseconds(1);
  // More than one, since the first run in a mode fills caches and wakes threads.
  static constexpr int kTimedRuns = 4;
  // Trials thus take a sixth of the runs at first, and at last under 2%.
  static constexpr int kMinSteadyRuns = 16;
  static constexpr int kMaxSteadyRuns = 256;

  void begin(Phase phase, int runs) {
    phase_ = phase;
    runs_left_ = runs;
    best_time_ = Duration::max();
  }

  void end_phase() {
    if (phase_ == Phase::steady) {
      begin(Phase::baseline, kTimedRuns);
    } else if (phase_ == Phase::baseline) {
      baseline_time_ = best_time_;
      begin(Phase::trial, kTimedRuns);
    } else {
      const bool trial_won = best_time_ < baseline_time_;
      if (trial_won) prefers_threads_ = !prefers_threads_;
      steady_runs_ = trial_won ? kMinSteadyRuns : std::min(2 * steady_runs_, kMaxSteadyRuns);
      begin(Phase::steady, steady_runs_);
    }
  }

  bool prefers_threads_ = true;
  int steady_runs_ = kMinSteadyRuns;
  Phase phase_ = Phase::steady;
  int runs_left_ = kMinSteadyRuns;        // In this phase.
  Duration best_time_ = Duration::max();  // In this phase.
  Duration baseline_time_ = Duration::max();
};

}  // namespace plumb::inline program
