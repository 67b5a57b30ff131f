#include "plan/schedule/chain_survey.h"

#include <algorithm>

namespace plumb::plan {
namespace {

// Bounds the depth of the row scheduler's recursion.
constexpr std::int32_t kMaxStretch = 256;

// Whether a task names the same bytes among its inputs before `position`.
bool is_repeated_input(const Workload& work, const ops::Task& task, std::size_t position) {
  return std::any_of(task.inputs.begin(),
                     task.inputs.begin() + static_cast<std::ptrdiff_t>(position),
                     [&](TensorId id) { return work.same_bytes(id, task.inputs[position]); });
}

}  // namespace

ChainSurvey::ChainSurvey(const Workload& work, const CallSize& call_size,
                         const TargetTraits& traits)
    : work_(work),
      call_size_(call_size),
      alignment_(traits.alignment),
      live_before_(live_bytes_before(work, alignment_)),
      stretch_end_(work.tasks.size()),
      rows_per_call_(work.tasks.size()),
      ring_bytes_(work.uses.size()),
      last_whole_access_(work.uses.size(), TensorUse::kNever) {
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const ops::Task& task = work.tasks[time];
    for (std::size_t k = 0; k < task.inputs.size(); ++k) {
      if (work.row_window(task, k) && !work.is_partial(task.inputs[k])) continue;
      last_whole_access_[work.storage[task.inputs[k]]] = time;
    }
    for (const TensorId id : task.outputs) last_whole_access_[work.storage[id]] = time;
  }
  for (Range stretch = {0, 1}; stretch.begin < work.size();
       stretch = {stretch.end, stretch.end + 1}) {
    if (!traits.has_chains || !can_stream(work, stretch.begin)) continue;
    while (stretch.end < work.size() && stretch.size() < kMaxStretch &&
           earliest_chain_start(work, stretch.end) <= stretch.begin) {
      ++stretch.end;
    }
    survey_stretch(stretch);
  }
}

// A ring is about as long in any chain that holds it as in the whole stretch, so one schedule
// serves.
void ChainSurvey::survey_stretch(Range stretch) {
  const RowSchedule schedule = RowScheduler(work_, stretch, call_size_).schedule(1);
  for (std::int32_t time = stretch.begin; time < stretch.end; ++time) {
    const ops::Task& task = work_.tasks[time];
    stretch_end_[time] = stretch.end;
    rows_per_call_[time] = call_size_.rows_for(work_, task);
    ring_bytes_[work_.storage[task.outputs[0]]] =
        aligned(schedule.ring_rows[time - stretch.begin] * output_row_bytes(work_, task));
  }
}

StepEstimate ChainSurvey::single(std::int32_t time) const {
  StepEstimate step = {{time, time + 1}, live_before_[time]};
  step.scratch_bytes = aligned(scratch_bytes_of(work_, step.tasks));
  for (std::size_t k = 0; k < work_.tasks[time].outputs.size(); ++k) {
    const TensorUse& output = work_.use(work_.tasks[time].outputs[k]);
    if (output.first_write == time && in_place_input(work_, time, k) == kAbsent) {
      step.whole_bytes += aligned(output.bytes);
    }
  }
  return step;
}

void ChainSurvey::extend(StepEstimate& chain) const {
  const std::int32_t time = chain.tasks.end++;
  const ops::Task& task = work_.tasks[time];
  chain.scratch_bytes =
      std::max(chain.scratch_bytes, aligned(scratch_bytes_of(work_, {time, time + 1})));
  chain.calls += divide_up(task.domain.rows, rows_per_call_[time]);
  const TensorUse& output = work_.use(task.outputs[0]);
  if (output.first_write == time) chain.whole_bytes += aligned(output.bytes);
  if (output.first_write == time || output.first_write < chain.tasks.begin) ++chain.results;

  // An input that ends here shrinks to a ring if the chain made it, and may else be overwritten.
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    const TensorId id = work_.storage[task.inputs[k]];
    const TensorUse& input = work_.uses[id];
    if (input.last_use != time || is_repeated_input(work_, task, k)) continue;
    if (is_private(input, chain.tasks)) {
      chain.whole_bytes -= aligned(input.bytes);
      chain.ring_bytes += ring_bytes_[id];
      --chain.results;
    } else if (last_whole_access_[id] < chain.tasks.begin &&
               input.bytes >
                   (chain.overwritable == kAbsent ? 0 : work_.uses[chain.overwritable].bytes)) {
      chain.overwritable = id;
    }
  }
  chain.overlap_saving = overlap_saving(chain);
  // Bands share no row, so nothing that one makes may be needed by another.
  chain.max_bands = chain.results == 1 && !is_private(output, chain.tasks) ? task.domain.rows : 1;
}

std::int64_t ChainSurvey::overlap_saving(const StepEstimate& chain) const {
  const std::int32_t last = chain.tasks.end - 1;
  const ops::Task& task = work_.tasks[last];
  const TensorUse& output = work_.use(task.outputs[0]);
  if (chain.overwritable == kAbsent || output.first_write < chain.tasks.begin ||
      is_private(output, chain.tasks)) {
    return 0;
  }
  // The output must lead the input by the rows of a call and the upper half of a window. If only
  // earlier tasks read the input, they are that far ahead before the last one writes.
  std::int64_t margin_rows = 0;
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    if (!work_.same_bytes(task.inputs[k], chain.overwritable)) continue;
    const WindowAxis& window = *task.row_windows[k];
    margin_rows = rows_per_call_[last] + (window.extent() - 1) / 2 / window.stride;
  }
  const std::int64_t shared = std::min(work_.uses[chain.overwritable].bytes, output.bytes);
  const std::int64_t margin = margin_rows * shared / task.domain.images / task.domain.rows;
  return std::max<std::int64_t>(aligned(shared) - aligned(margin), 0);
}

}  // namespace plumb::plan
