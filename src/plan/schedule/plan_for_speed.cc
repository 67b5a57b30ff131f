#include "plan/schedule/plan_for_speed.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "plan/schedule/chain_survey.h"

namespace plumb::plan {
namespace {

constexpr std::int32_t kMostFusedStages = 8;
// What it adds to write a byte past the cache and read it back.
constexpr double kSpillNanosecondsPerByte = 0.08;
// What a layer loses by running in several calls.
constexpr double kChainSlowdown = 0.03;

class ChainAppraiser {
 public:
  ChainAppraiser(const Workload& work, const TargetTraits& traits, std::int32_t threads)
      : work_(work), traits_(traits), threads_(threads) {}

  // The nanoseconds, summed over the threads, that a chain saves; and its parts.
  [[nodiscard]] std::pair<double, std::int32_t> appraise(const Candidate& chain) const {
    std::int64_t working_set = chain.ring_bytes + chain.scratch_bytes;
    double nanoseconds = 0;
    double saving = 0;
    for (std::int32_t time = chain.tasks.begin; time < chain.tasks.end; ++time) {
      const ops::Task& task = work_.tasks[time];
      working_set += static_cast<std::int64_t>(task.params_bytes);
      nanoseconds += estimate_nanoseconds(work_, task, traits_);
      if (time + 1 < chain.tasks.end) saving += spill_nanoseconds(time);
    }
    saving -= kChainSlowdown * nanoseconds;
    if (saving <= 0 || working_set > traits_.cache_bytes) return {0, 1};
    const std::int32_t bands = worthwhile_parts(nanoseconds, threads_);
    if (bands == 1) return {saving, 1};
    if (bands > chain.most_bands) return {0, 1};
    return {saving - waste_of_bands(chain.tasks, bands), bands};
  }

 private:
  // A result falls out of the cache if a thread touches too much between writing and reading it.
  [[nodiscard]] double spill_nanoseconds(std::int32_t time) const {
    const Value& result = work_.value(work_.tasks[time].outputs[0]);
    const std::int64_t touched = std::max(touched_bytes(time), touched_bytes(time + 1)) / threads_;
    return touched > traits_.cache_bytes
               ? kSpillNanosecondsPerByte * static_cast<double>(result.bytes)
               : 0;
  }

  [[nodiscard]] std::int64_t touched_bytes(std::int32_t time) const {
    const ops::Task& task = work_.tasks[time];
    std::int64_t bytes = task.elementwise ? 0 : work_.value(task.outputs[0]).bytes;
    for (const TensorId id : task.inputs) bytes += work_.value(id).bytes;
    return bytes;
  }

  // The rows that neighbours both compute, and the wait for the longest band.
  [[nodiscard]] double waste_of_bands(Range tasks, std::int32_t bands) const {
    const RowScheduler scheduler(work_, tasks, traits_.speed_grain);
    const std::vector<Range> rows = scheduler.rows_of_band(bands / 2, bands);
    double waste = 0;
    for (std::int32_t stage = 0; stage < tasks.size(); ++stage) {
      const ops::Task& task = work_.tasks[tasks.begin + stage];
      const double share = static_cast<double>(rows[stage].size()) * bands / task.domain.rows;
      waste += std::max(share - 1, 0.0) * estimate_nanoseconds(work_, task, traits_);
    }
    return waste;
  }

  const Workload& work_;
  const TargetTraits& traits_;
  std::int32_t threads_;
};

std::vector<Segment> fastest_segments(const Workload& work, const TargetTraits& traits,
                                      std::int32_t threads) {
  const ChainAppraiser appraiser(work, traits, threads);
  std::optional<ChainSurvey> survey;
  if (traits.cache_bytes > 0) survey.emplace(work, traits.speed_grain, traits);

  // For the tasks from each time onwards.
  std::vector<double> saving(work.size() + 1);
  std::vector<Segment> first(work.size());
  for (std::int32_t time = work.size() - 1; time >= 0; --time) {
    saving[time] = saving[time + 1];
    first[time] = {.tasks = {time, time + 1}, .parts = parts_for_call(work, time, traits, threads)};
    if (!survey) continue;
    survey->for_each_chain(time, kMostFusedStages, [&](const Candidate& chain) {
      const auto [gain, parts] = appraiser.appraise(chain);
      if (gain <= 0 || gain + saving[chain.tasks.end] <= saving[time]) return;
      saving[time] = gain + saving[chain.tasks.end];
      first[time] = {chain.tasks, traits.speed_grain, kAbsent, parts};
    });
  }
  std::vector<Segment> segments;
  for (std::int32_t time = 0; time < work.size(); time = first[time].tasks.end) {
    segments.push_back(first[time]);
  }
  return segments;
}

// Lets the depthwise layers above every other step's need overwrite their inputs. False if none is.
bool overlap_depthwise(const Workload& work, const TargetTraits& traits, const ArenaPlan& plan,
                       std::vector<Segment>& segments) {
  const ChainSurvey survey(work, traits.in_place_grain, traits);
  std::vector<TensorId> overwritable(segments.size(), kAbsent);
  std::int64_t floor = 0;
  for (std::size_t step = 0; step < segments.size(); ++step) {
    const Segment& segment = segments[step];
    const std::int32_t node = work.tasks[segment.tasks.begin].node;
    std::int64_t saving = 0;
    if (!segment.is_chain() && segment.parts == 1 && node >= 0 &&
        work.graph->nodes[node].op == Op::depthwise_conv_2d) {
      survey.for_each_chain(segment.tasks.begin, 1, [&](const Candidate& alone) {
        saving = alone.overlap_saving;
        if (saving > 0) overwritable[step] = alone.overwritable;
      });
    }
    floor = std::max(floor, plan.step_bytes[step] - saving);
  }
  bool changed = false;
  for (std::size_t step = 0; step < segments.size(); ++step) {
    if (overwritable[step] == kAbsent || plan.step_bytes[step] <= floor) continue;
    segments[step] = {segments[step].tasks, traits.in_place_grain, overwritable[step]};
    changed = true;
  }
  return changed;
}

}  // namespace

std::int32_t parts_for_call(const Workload& work, std::int32_t time, const TargetTraits& traits,
                            std::int32_t threads) {
  const ops::Task& task = work.tasks[time];
  const auto most =
      static_cast<std::int32_t>(std::clamp<std::int64_t>(task.domain.work_items(), 1, threads));
  return worthwhile_parts(estimate_nanoseconds(work, task, traits), most);
}

ArenaPlan plan_for_speed(const Workload& work, const TargetTraits& traits, std::int32_t threads) {
  std::vector<Segment> segments = fastest_segments(work, traits, threads);
  ArenaPlan plan = lay_out(work, segments, traits.alignment);
  if (!overlap_depthwise(work, traits, plan, segments)) return plan;
  ArenaPlan smaller = lay_out(work, segments, traits.alignment);
  return smaller.arena_bytes < plan.arena_bytes ? std::move(smaller) : std::move(plan);
}

}  // namespace plumb::plan
