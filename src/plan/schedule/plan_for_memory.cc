#include "plan/schedule/plan_for_memory.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "plan/schedule/chain_survey.h"
#include "plan/schedule/plan_for_speed.h"

namespace plumb::plan {
namespace {

constexpr std::int32_t kMostStages = 32;
constexpr std::int64_t kUnreachable = std::numeric_limits<std::int64_t>::max();

// Estimates are close but placement can miss them, so a goal takes a few attempts.
constexpr int kAttempts = 6;

// Calls visit(segment, bytes, calls) for each way to make a step that begins at `time`.
template <class Visit>
void for_each_step(const ChainSurvey& survey, std::int32_t time, bool overlaps,
                   const Visit& visit) {
  visit(Segment{{time, time + 1}}, survey.single(time).bytes(), 0);
  survey.for_each_chain(time, kMostStages, [&](const Candidate& chain) {
    if (chain.tasks.size() > 1)
      visit(Segment{chain.tasks, survey.grain()}, chain.bytes(), chain.calls);
    if (!overlaps || chain.overlap_saving == 0) return;
    // An overlap ties two blocks' offsets together, so it loses a tie with a plain chain.
    visit(Segment{chain.tasks, survey.grain(), chain.overwritable},
          chain.bytes() - chain.overlap_saving, chain.calls + 1);
  });
}

std::int64_t least_peak(const ChainSurvey& survey, bool overlaps) {
  std::vector<std::int64_t> peak(survey.work().size() + 1, kUnreachable);
  peak[0] = 0;
  for (std::int32_t time = 0; time < survey.work().size(); ++time) {
    for_each_step(
        survey, time, overlaps, [&](const Segment& step, std::int64_t bytes, std::int64_t) {
          peak[step.tasks.end] = std::min(peak[step.tasks.end], std::max(peak[time], bytes));
        });
  }
  return peak.back();
}

// The steps that stream least among those estimated within `most_bytes`, which some must be. Before
// that, they exceed as little as they can what is wished for each task.
std::vector<Segment> fewest_calls(const ChainSurvey& survey, bool overlaps, std::int64_t most_bytes,
                                  const std::vector<std::int64_t>& wished_bytes) {
  using ExcessAndCalls = std::pair<std::int64_t, std::int64_t>;
  const std::int32_t size = survey.work().size();
  std::vector<ExcessAndCalls> costs(size + 1, {kUnreachable, 0});
  std::vector<Segment> ending_at(size + 1);
  costs[0] = {0, 0};
  for (std::int32_t time = 0; time < size; ++time) {
    if (costs[time].first == kUnreachable) continue;
    for_each_step(survey, time, overlaps,
                  [&](const Segment& step, std::int64_t bytes, std::int64_t calls) {
                    if (bytes > most_bytes) return;
                    ExcessAndCalls cost = {costs[time].first, costs[time].second + calls};
                    for (std::int32_t task = time; task < step.tasks.end; ++task) {
                      cost.first += std::max<std::int64_t>(bytes - wished_bytes[task], 0);
                    }
                    if (cost >= costs[step.tasks.end]) return;
                    costs[step.tasks.end] = cost;
                    ending_at[step.tasks.end] = step;
                  });
  }
  std::vector<Segment> segments;
  for (std::int32_t end = size; end > 0; end = ending_at[end].tasks.begin) {
    segments.push_back(ending_at[end]);
  }
  std::ranges::reverse(segments);
  return segments;
}

class MemorySearch {
 public:
  MemorySearch(const Workload& work, const TargetTraits& traits, const Grain& grain)
      : work_(work),
        traits_(traits),
        survey_(work, grain, traits),
        least_peak_(least_peak(survey_, true)) {}

  void minimize() {
    pursue(least_peak_, true);
    if (best_.arena_bytes <= least_peak_ || best_.is_crowded) return;
    // Overlaps are the hardest to estimate and to place.
    if (const std::int64_t plain = least_peak(survey_, false); plain < best_.arena_bytes) {
      pursue(plain, false);
    }
    relax(best_.arena_bytes);
  }

  // Streams as little as `most_bytes` allows.
  void relax(std::int64_t most_bytes) {
    if (most_bytes > least_peak_) pursue(most_bytes, true);
  }

  // Scratch for more threads may not fit where the estimates say; those that need none always do.
  void add_threads(std::int32_t threads, std::int64_t most_bytes) {
    for (const std::int64_t budget : {most_bytes, std::int64_t{0}}) {
      std::vector<Segment> segments = segments_;
      for (std::size_t step = 0; step < segments.size(); ++step) {
        Segment& segment = segments[step];
        if (segment.is_chain()) continue;
        const std::int64_t stride = part_stride_for(scratch_bytes_of(work_, segment.tasks));
        const std::int64_t spare = std::max<std::int64_t>(budget - best_.step_bytes[step], 0);
        const std::int64_t fit =
            stride == 0 ? threads : std::min<std::int64_t>(1 + spare / stride, threads);
        segment.parts =
            parts_for_call(work_, segment.tasks.begin, traits_, static_cast<std::int32_t>(fit));
      }
      ArenaPlan plan = lay_out(work_, segments, traits_.alignment);
      if (plan.arena_bytes <= most_bytes) return keep(std::move(segments), std::move(plan));
    }
  }

  [[nodiscard]] ArenaPlan& best() { return best_; }

 private:
  // Keeps the first plan within `goal`, or else any that is the smallest yet. Where a layout rises
  // above the goal, the next attempt streams more, to leave placement more room.
  void pursue(std::int64_t goal, bool overlaps) {
    std::vector<std::int64_t> wished_bytes(work_.size(), goal);
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      std::vector<Segment> segments = fewest_calls(survey_, overlaps, goal, wished_bytes);
      ArenaPlan plan = lay_out(work_, segments, traits_.alignment);
      if (plan.arena_bytes <= goal) return keep(std::move(segments), std::move(plan));
      for (std::size_t step = 0; step < segments.size(); ++step) {
        const std::int64_t excess = plan.step_tops[step] - goal;
        const Range tasks = segments[step].tasks;
        for (std::int32_t time = tasks.begin; excess > 0 && time < tasks.end; ++time) {
          wished_bytes[time] -= std::max(excess, wished_bytes[time] / 8);
        }
      }
      const bool is_hopeless = plan.is_crowded;
      if (plan.arena_bytes < best_.arena_bytes) keep(std::move(segments), std::move(plan));
      if (is_hopeless) return;
    }
  }

  void keep(std::vector<Segment> segments, ArenaPlan plan) {
    segments_ = std::move(segments);
    best_ = std::move(plan);
  }

  const Workload& work_;
  const TargetTraits& traits_;
  ChainSurvey survey_;
  std::int64_t least_peak_;  // An estimate.
  std::vector<Segment> segments_;
  ArenaPlan best_ = {.arena_bytes = kUnreachable};
};

}  // namespace

ArenaPlan plan_for_memory(const Workload& work, const TargetTraits& traits, const Grain& grain,
                          std::int32_t threads, std::int64_t enough_bytes) {
  MemorySearch search(work, traits, grain);
  search.minimize();
  const std::int64_t most_bytes = std::max(search.best().arena_bytes, enough_bytes);
  if (search.best().arena_bytes < most_bytes) search.relax(most_bytes);
  if (threads > 1) search.add_threads(threads, most_bytes);
  return std::move(search.best());
}

}  // namespace plumb::plan
