#include "plan/schedule/plan_for_speed.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "plan/schedule/chain_survey.h"

namespace plumb::plan {
namespace {

// Enough for two inverted residual blocks. A chain's weights and rings must all fit in the cache.
constexpr std::int32_t kMaxCachedTasks = 8;
// What it adds to write a byte past the cache and read it back: the time of a byte at 12 GB/s.
constexpr double kSpillNanosecondsPerByte = 0.08;
// The share of its time that a task is taken to lose by running in several calls. It keeps tasks
// out of a chain that would gain next to nothing.
constexpr double kChainSlowdown = 0.03;

struct ChainGain {
  double nanoseconds = 0;  // Saved, and summed over the threads.
  std::int32_t bands = 1;
};

class ChainCosts {
 public:
  ChainCosts(const Workload& work, const TargetTraits& traits, std::int32_t threads)
      : work_(work), traits_(traits), threads_(threads) {}

  [[nodiscard]] ChainGain gain_of(const StepEstimate& chain) const {
    std::int64_t working_set = chain.ring_bytes + chain.scratch_bytes;
    double nanoseconds = 0;
    double saving = 0;
    for (std::int32_t time = chain.tasks.begin; time < chain.tasks.end; ++time) {
      const ops::Task& task = work_.tasks[time];
      working_set += static_cast<std::int64_t>(task.params_bytes);
      for (const TensorId id : task.inputs) {
        const Tensor& input = work_.tensor(id);
        if (input.packing != nullptr) working_set += static_cast<std::int64_t>(input.bytes());
      }
      nanoseconds += estimate_nanoseconds(work_, task, traits_);
      if (time + 1 < chain.tasks.end) saving += spill_nanoseconds(time);
    }
    saving -= kChainSlowdown * nanoseconds;
    if (saving <= 0 || working_set > traits_.cache_bytes) return {};
    const std::int32_t bands = worthwhile_parts(nanoseconds, threads_);
    if (bands == 1) return {saving, 1};
    if (bands > chain.max_bands) return {};
    return {saving - waste_of_bands(chain.tasks, bands), bands};
  }

 private:
  // A result falls out of the cache if a thread touches too much between writing and reading it.
  [[nodiscard]] double spill_nanoseconds(std::int32_t time) const {
    const TensorUse& result = work_.use(work_.tasks[time].outputs[0]);
    const std::int64_t touched = std::max(touched_bytes(time), touched_bytes(time + 1)) / threads_;
    return touched > traits_.cache_bytes
               ? kSpillNanosecondsPerByte * static_cast<double>(result.bytes)
               : 0;
  }

  [[nodiscard]] std::int64_t touched_bytes(std::int32_t time) const {
    const ops::Task& task = work_.tasks[time];
    std::int64_t bytes = task.elementwise ? 0 : work_.use(task.outputs[0]).bytes;
    for (const TensorId id : task.inputs) bytes += work_.use(id).bytes;
    return bytes;
  }

  // The rows that neighbours both compute, and the wait for the longest band.
  [[nodiscard]] double waste_of_bands(Range tasks, std::int32_t bands) const {
    const RowScheduler scheduler(work_, tasks, traits_.speed_calls);
    // A band in the middle has two neighbours, so it computes the most.
    const std::vector<Range> rows = scheduler.rows_of_band(bands / 2, bands);
    double waste = 0;
    for (std::int32_t k = 0; k < tasks.size(); ++k) {
      const ops::Task& task = work_.tasks[tasks.begin + k];
      const double share = static_cast<double>(rows[k].size()) * bands / task.domain.rows;
      waste += std::max(share - 1, 0.0) * estimate_nanoseconds(work_, task, traits_);
    }
    return waste;
  }

  const Workload& work_;
  const TargetTraits& traits_;
  std::int32_t threads_;
};

std::vector<StepSpec> fastest_steps(const Workload& work, const TargetTraits& traits,
                                    std::int32_t threads) {
  const ChainCosts costs(work, traits, threads);
  std::optional<ChainSurvey> survey;
  if (traits.cache_bytes > 0) survey.emplace(work, traits.speed_calls, traits);

  // By time: the most that the tasks from then on can save, and the first step that does so.
  std::vector<double> saving(work.size() + 1);
  std::vector<StepSpec> first(work.size());
  for (std::int32_t time = work.size() - 1; time >= 0; --time) {
    saving[time] = saving[time + 1];
    first[time] = {.tasks = {time, time + 1}, .parts = parts_for_task(work, time, traits, threads)};
    if (!survey) continue;
    survey->for_each_chain(time, kMaxCachedTasks, [&](const StepEstimate& chain) {
      const auto [gain, parts] = costs.gain_of(chain);
      if (gain <= 0 || gain + saving[chain.tasks.end] <= saving[time]) return;
      saving[time] = gain + saving[chain.tasks.end];
      first[time] = {chain.tasks, traits.speed_calls, kAbsent, parts};
    });
  }
  std::vector<StepSpec> specs;
  for (std::int32_t time = 0; time < work.size(); time = first[time].tasks.end) {
    specs.push_back(first[time]);
  }
  return specs;
}

// A depthwise layer reads each input row for only a few output rows, so it can overwrite its input
// at little cost. This lets those do so that would otherwise set the peak, and says whether there
// are any.
bool overlap_depthwise(const Workload& work, const TargetTraits& traits, const ArenaPlan& plan,
                       std::vector<StepSpec>& specs) {
  const ChainSurvey survey(work, traits.in_place_calls, traits);
  std::vector<TensorId> overwritable(specs.size(), kAbsent);
  std::int64_t min_peak = 0;
  for (std::size_t step = 0; step < specs.size(); ++step) {
    const StepSpec& spec = specs[step];
    const std::optional<SourceNode>& origin = work.tasks[spec.tasks.begin].origin;
    std::int64_t saving = 0;
    if (!spec.is_chain() && spec.parts == 1 && origin && origin->op == Op::depthwise_conv_2d) {
      survey.for_each_chain(spec.tasks.begin, 1, [&](const StepEstimate& alone) {
        saving = alone.overlap_saving;
        if (saving > 0) overwritable[step] = alone.overwritable;
      });
    }
    min_peak = std::max(min_peak, plan.step_bytes[step] - saving);
  }
  bool changed = false;
  for (std::size_t step = 0; step < specs.size(); ++step) {
    if (overwritable[step] == kAbsent || plan.step_bytes[step] <= min_peak) continue;
    specs[step] = {specs[step].tasks, traits.in_place_calls, overwritable[step]};
    changed = true;
  }
  return changed;
}

}  // namespace

ArenaPlan plan_for_speed(const Workload& work, const TargetTraits& traits, std::int32_t threads) {
  std::vector<StepSpec> specs = fastest_steps(work, traits, threads);
  ArenaPlan plan = lay_out(work, specs, traits.alignment);
  if (!overlap_depthwise(work, traits, plan, specs)) return plan;
  ArenaPlan smaller = lay_out(work, specs, traits.alignment);
  return smaller.arena_bytes < plan.arena_bytes ? std::move(smaller) : std::move(plan);
}

}  // namespace plumb::plan
