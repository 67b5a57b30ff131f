// Estimates the memory of every step that could be made of consecutive tasks.
//
// A model of n tasks has up to n * n / 2 chains, and scheduling each would take too long. So the
// tasks are first divided into stretches, each as long as one chain could be, and each stretch is
// scheduled once to learn the length of every ring. The estimate for a chain then follows in
// constant time from that for the chain which is one task shorter.
#pragma once

#include <cstdint>
#include <vector>

#include "core/bytes.h"
#include "plan/arena/arena_plan.h"
#include "plan/workload/target_traits.h"

namespace plumb::plan {

struct StepEstimate {
  Range tasks = {};
  std::int64_t whole_bytes = 0;  // Of every whole tensor that is alive during the step.
  std::int64_t ring_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::int32_t results = 0;    // Tensors that it writes and that outlive it.
  std::int64_t calls = 0;      // For one image, as a chain.
  std::int32_t max_bands = 1;  // Among how many threads its rows could be divided.
  // The largest tensor whose rows its output could take, and about what that would save.
  TensorId overwritable = kAbsent;
  std::int64_t overlap_saving = 0;

  [[nodiscard]] std::int64_t bytes() const { return whole_bytes + ring_bytes + scratch_bytes; }
};

class ChainSurvey {
 public:
  ChainSurvey(const Workload& work, const CallSize& call_size, const TargetTraits& traits);

  [[nodiscard]] const Workload& work() const { return work_; }
  [[nodiscard]] const CallSize& call_size() const { return call_size_; }

  // One task alone, working in place if it can.
  [[nodiscard]] StepEstimate single(std::int32_t time) const;

  // Calls `visit` with each chain of up to `max_tasks` that begins at `time`, the shortest first.
  template <class Visit>
  void for_each_chain(std::int32_t time, std::int32_t max_tasks, const Visit& visit) const {
    StepEstimate chain = {{time, time}, live_before_[time]};
    while (chain.tasks.end < stretch_end_[time] && chain.tasks.size() < max_tasks) {
      extend(chain);
      visit(chain);
    }
  }

 private:
  [[nodiscard]] std::int64_t aligned(std::int64_t bytes) const {
    return round_up(bytes, alignment_);
  }
  void survey_stretch(Range stretch);
  void extend(StepEstimate& chain) const;
  [[nodiscard]] std::int64_t overlap_saving(const StepEstimate& chain) const;

  const Workload& work_;
  CallSize call_size_;
  std::int64_t alignment_;
  std::vector<std::int64_t> live_before_;
  // By time.
  std::vector<std::int32_t> stretch_end_;
  std::vector<std::int32_t> rows_per_call_;
  // By TensorId.
  std::vector<std::int64_t> ring_bytes_;
  std::vector<std::int32_t>
      last_whole_access_;  // The last time it is written, or read other than by rows.
};

}  // namespace plumb::plan
