// Estimates the memory of every step that could be made of consecutive tasks, in constant time
// each.
#pragma once

#include <cstdint>
#include <vector>

#include "core/bytes.h"
#include "plan/arena/arena_plan.h"
#include "plan/target_traits.h"

namespace plumb::plan {

struct Candidate {
  Range tasks = {};
  std::int64_t whole_bytes = 0;  // Of every whole tensor that is alive during the step.
  std::int64_t ring_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::int32_t results = 0;  // Tensors that it writes and that outlive it.
  std::int64_t calls = 0;    // For one image, as a chain.
  std::int32_t most_bands = 1;
  // The largest tensor whose rows its output could take, and about what that would save.
  TensorId overwritable = kAbsent;
  std::int64_t overlap_saving = 0;

  [[nodiscard]] std::int64_t bytes() const { return whole_bytes + ring_bytes + scratch_bytes; }
};

class ChainSurvey {
 public:
  ChainSurvey(const Workload& work, const Grain& grain, const TargetTraits& traits);

  [[nodiscard]] const Workload& work() const { return work_; }
  [[nodiscard]] const Grain& grain() const { return grain_; }

  // One task alone, working in place if it can.
  [[nodiscard]] Candidate single(std::int32_t time) const;

  // Calls `visit` with each chain of up to `most_stages` that begins at `time`, the shortest first.
  template <class Visit>
  void for_each_chain(std::int32_t time, std::int32_t most_stages, const Visit& visit) const {
    Candidate chain = {{time, time}, live_before_[time]};
    while (chain.tasks.end < run_end_[time] && chain.tasks.size() < most_stages) {
      extend(chain);
      visit(chain);
    }
  }

 private:
  [[nodiscard]] std::int64_t aligned(std::int64_t bytes) const {
    return round_up(bytes, alignment_);
  }
  void survey_run(Range run);
  void extend(Candidate& chain) const;
  [[nodiscard]] std::int64_t overlap_saving(const Candidate& chain) const;

  const Workload& work_;
  Grain grain_;
  std::int64_t alignment_;
  std::vector<std::int64_t> live_before_;
  // By time. A run is a longest sequence of tasks that could be one chain.
  std::vector<std::int32_t> run_end_;
  std::vector<std::int32_t> rows_per_call_;
  // By TensorId.
  std::vector<std::int64_t> ring_bytes_;
  std::vector<std::int32_t> last_whole_access_;
};

}  // namespace plumb::plan
