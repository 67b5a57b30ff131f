// Decides whether short runs should use their threads.
//
// Handing data to another core costs ten times more between cache domains than within one, and a
// process cannot know where its threads are. That can outweigh all that a small model gains. So
// both ways are timed now and then, and the quicker is kept. The results are the same either way.
#pragma once

#include <algorithm>
#include <chrono>

namespace plumb::inline program {

class ThreadJudge {
 public:
  using Duration = std::chrono::nanoseconds;

  [[nodiscard]] bool uses_threads() const { return prefers_threads_ != is_on_trial(); }

  // Takes the time of a run that was as `uses_threads` said.
  void record(Duration time) {
    if (prefers_threads_ && !is_on_trial() && time > kLongRun) {
      runs_left_ = kTimedRuns + kLeastSpell;
      return;
    }
    // The last runs of a spell are compared with those of the trial that follows it.
    if (runs_left_ == kTimedRuns) preferred_time_ = trial_time_ = Duration::max();
    Duration& least = is_on_trial() ? trial_time_ : preferred_time_;
    least = std::min(least, time);
    if (--runs_left_ > -kTimedRuns) return;

    const bool switches = trial_time_ < preferred_time_;
    prefers_threads_ = prefers_threads_ != switches;
    spell_ = switches ? kLeastSpell : std::min(2 * spell_, kMostSpell);
    runs_left_ = kTimedRuns + spell_;
  }

 private:
  // Threads repay a run as long as this anywhere, and a trial would be a noticeable delay.
  static constexpr Duration kLongRun = std::chrono::milliseconds(1);
  // The first of them fills caches and wakes threads.
  static constexpr int kTimedRuns = 4;
  // Runs between trials.
  static constexpr int kLeastSpell = 16;
  static constexpr int kMostSpell = 256;

  [[nodiscard]] bool is_on_trial() const { return runs_left_ <= 0; }

  bool prefers_threads_ = true;
  int spell_ = kLeastSpell;
  int runs_left_ = kTimedRuns + kLeastSpell;
  Duration preferred_time_ = Duration::max();
  Duration trial_time_ = Duration::max();
};

}  // namespace plumb::inline program
