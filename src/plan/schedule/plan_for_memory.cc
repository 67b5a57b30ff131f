#include "plan/schedule/plan_for_memory.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/check.h"
#include "plan/schedule/chain_survey.h"

namespace plumb::plan {
namespace {

// Keeps the search linear in the number of tasks. A longer chain would rarely help, since its rings
// add up.
constexpr std::int32_t kMaxChainTasks = 32;
constexpr std::int64_t kUnreachable = std::numeric_limits<std::int64_t>::max();

// Estimates are close but placement can miss them, so a goal takes a few attempts.
constexpr int kAttempts = 6;
// After a miss, a task is asked to need less by at least this part of its bytes. A smaller change
// would often leave the same steps the best, and waste an attempt.
constexpr std::int64_t kMinCutDivisor = 8;

// Calls visit(spec, bytes, calls) for each way to make a step that begins at `time`. With
// `overlaps`, that includes chains whose output takes the consumed rows of their input.
template <class Visit>
void for_each_step(const ChainSurvey& survey, std::int32_t time, bool overlaps,
                   const Visit& visit) {
  visit(StepSpec{{time, time + 1}}, survey.single(time).bytes(), 0);
  survey.for_each_chain(time, kMaxChainTasks, [&](const StepEstimate& chain) {
    if (chain.tasks.size() > 1)
      visit(StepSpec{chain.tasks, survey.call_size()}, chain.bytes(), chain.calls);
    if (!overlaps || chain.overlap_saving == 0) return;
    // An overlap ties two allocations' offsets together, so it loses a tie with a plain chain.
    visit(StepSpec{chain.tasks, survey.call_size(), chain.overwritable},
          chain.bytes() - chain.overlap_saving, chain.calls + 1);
  });
}

// The lowest peak, by the estimates, of any division of the tasks into steps.
std::int64_t min_peak(const ChainSurvey& survey, bool overlaps) {
  std::vector<std::int64_t> peak(survey.work().size() + 1, kUnreachable);
  peak[0] = 0;
  for (std::int32_t time = 0; time < survey.work().size(); ++time) {
    for_each_step(
        survey, time, overlaps, [&](const StepSpec& step, std::int64_t bytes, std::int64_t) {
          peak[step.tasks.end] = std::min(peak[step.tasks.end], std::max(peak[time], bytes));
        });
  }
  return peak.back();
}

// Chooses among the steps that are estimated within `max_bytes`, which some path must be. The path
// exceeds `wished_bytes`, which is indexed by time, as little as it can, and then has the fewest
// calls.
std::vector<StepSpec> fewest_calls(const ChainSurvey& survey, bool overlaps, std::int64_t max_bytes,
                                   const std::vector<std::int64_t>& wished_bytes) {
  using ExcessAndCalls = std::pair<std::int64_t, std::int64_t>;
  const std::int32_t size = survey.work().size();
  std::vector<ExcessAndCalls> costs(size + 1, {kUnreachable, 0});
  std::vector<StepSpec> ending_at(size + 1);
  costs[0] = {0, 0};
  for (std::int32_t time = 0; time < size; ++time) {
    if (costs[time].first == kUnreachable) continue;
    for_each_step(survey, time, overlaps,
                  [&](const StepSpec& step, std::int64_t bytes, std::int64_t calls) {
                    if (bytes > max_bytes) return;
                    ExcessAndCalls cost = {costs[time].first, costs[time].second + calls};
                    for (std::int32_t task = time; task < step.tasks.end; ++task) {
                      cost.first += std::max<std::int64_t>(bytes - wished_bytes[task], 0);
                    }
                    if (cost >= costs[step.tasks.end]) return;
                    costs[step.tasks.end] = cost;
                    ending_at[step.tasks.end] = step;
                  });
  }
  PLUMB_DCHECK(costs[size].first != kUnreachable);
  std::vector<StepSpec> specs;
  for (std::int32_t end = size; end > 0; end = ending_at[end].tasks.begin) {
    specs.push_back(ending_at[end]);
  }
  std::ranges::reverse(specs);
  return specs;
}

class MemorySearch {
 public:
  MemorySearch(const Workload& work, const TargetTraits& traits, const CallSize& call_size)
      : work_(work),
        traits_(traits),
        survey_(work, call_size, traits),
        min_peak_(min_peak(survey_, true)) {}

  void minimize() {
    pursue(min_peak_, true);
    if (best_.arena_bytes <= min_peak_ || best_.is_crowded) return;
    // Overlaps are the hardest to estimate and to place.
    if (const std::int64_t plain = min_peak(survey_, false); plain < best_.arena_bytes) {
      pursue(plain, false);
    }
    relax(best_.arena_bytes);
  }

  // Streams as little as `max_bytes` allows.
  void relax(std::int64_t max_bytes) {
    if (max_bytes > min_peak_) pursue(max_bytes, true);
  }

  // Scratch for more threads may not fit where the estimates say; those that need none always do.
  void add_threads(std::int32_t threads, std::int64_t max_bytes) {
    for (const std::int64_t budget : {max_bytes, std::int64_t{0}}) {
      std::vector<StepSpec> specs = specs_;
      for (std::size_t step = 0; step < specs.size(); ++step) {
        StepSpec& spec = specs[step];
        if (spec.is_chain()) continue;
        const std::int64_t stride = part_stride_for(scratch_bytes_of(work_, spec.tasks));
        const std::int64_t spare = std::max<std::int64_t>(budget - best_.step_bytes[step], 0);
        const std::int64_t fit =
            stride == 0 ? threads : std::min<std::int64_t>(1 + spare / stride, threads);
        spec.parts =
            parts_for_task(work_, spec.tasks.begin, traits_, static_cast<std::int32_t>(fit));
      }
      ArenaPlan plan = lay_out(work_, specs, traits_.alignment);
      if (plan.arena_bytes <= max_bytes) return keep(std::move(specs), std::move(plan));
    }
  }

  [[nodiscard]] ArenaPlan& best() { return best_; }

 private:
  // Keeps the first plan within `goal`, or else any that is the smallest yet. Where a layout rises
  // above the goal, the next attempt streams more, to leave placement more room.
  void pursue(std::int64_t goal, bool overlaps) {
    std::vector<std::int64_t> wished_bytes(work_.size(), goal);
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      std::vector<StepSpec> specs = fewest_calls(survey_, overlaps, goal, wished_bytes);
      ArenaPlan plan = lay_out(work_, specs, traits_.alignment);
      if (plan.arena_bytes <= goal) return keep(std::move(specs), std::move(plan));
      for (std::size_t step = 0; step < specs.size(); ++step) {
        const std::int64_t excess = plan.step_tops[step] - goal;
        const Range tasks = specs[step].tasks;
        for (std::int32_t time = tasks.begin; excess > 0 && time < tasks.end; ++time) {
          wished_bytes[time] -= std::max(excess, wished_bytes[time] / kMinCutDivisor);
        }
      }
      const bool is_hopeless = plan.is_crowded;
      if (plan.arena_bytes < best_.arena_bytes) keep(std::move(specs), std::move(plan));
      if (is_hopeless) return;
    }
  }

  void keep(std::vector<StepSpec> specs, ArenaPlan plan) {
    specs_ = std::move(specs);
    best_ = std::move(plan);
  }

  const Workload& work_;
  const TargetTraits& traits_;
  ChainSurvey survey_;
  std::int64_t min_peak_;  // An estimate.
  std::vector<StepSpec> specs_;
  ArenaPlan best_ = {.arena_bytes = kUnreachable};
};

}  // namespace

ArenaPlan plan_for_memory(const Workload& work, const TargetTraits& traits,
                          const CallSize& call_size, std::int32_t threads,
                          std::int64_t enough_bytes) {
  MemorySearch search(work, traits, call_size);
  search.minimize();
  const std::int64_t max_bytes = std::max(search.best().arena_bytes, enough_bytes);
  if (search.best().arena_bytes < max_bytes) search.relax(max_bytes);
  if (threads > 1) search.add_threads(threads, max_bytes);
  return std::move(search.best());
}

}  // namespace plumb::plan
