#include "plan/schedule/row_schedule.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

namespace plumb::plan {
namespace {

RowStep make_row_step(std::int32_t stage, Range rows) {
  return {static_cast<std::uint16_t>(stage), static_cast<std::uint16_t>(rows.begin),
          static_cast<std::uint16_t>(rows.size())};
}

Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// The first byte of a tensor that some rows of a task read; its size if they read none by rows.
std::int64_t first_byte_read(const Workload& work, const ops::Task& task, Range rows,
                             TensorId tensor) {
  const std::int64_t image_bytes = work.value(tensor).bytes / task.domain.images;
  std::int64_t first = image_bytes;
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    if (!work.same_bytes(task.inputs[k], tensor)) continue;
    const WindowAxis& window = *task.row_windows[k];
    first = std::min(first, window.sources(rows).begin * (image_bytes / window.input));
  }
  return first;
}

}  // namespace

std::int32_t Grain::rows_for(const Workload& work, const ops::Task& task) const {
  const std::int32_t width = work.tensor(task.outputs[0]).shape[2];
  const std::int32_t least =
      std::max(divide_up(pixels, width), divide_up(task.domain.rows, most_calls));
  return std::min(round_up(least, rows), task.domain.rows);
}

bool can_stream(const Workload& work, std::int32_t time) {
  const ops::Task& task = work.tasks[time];
  if (task.row_windows.empty() || task.outputs.size() != 1) return false;
  const Tensor& output = work.tensor(task.outputs[0]);
  const auto is_unfinished = [&](TensorId id) { return work.value(id).last_write >= time; };
  return output.shape.rank() == 4 && output.bytes() > 0 && output.shape[0] == task.domain.images &&
         output.shape[1] == task.domain.rows &&
         task.domain.rows <= std::numeric_limits<std::uint16_t>::max() &&
         std::ranges::none_of(task.inputs, is_unfinished);
}

std::int32_t earliest_chain_start(const Workload& work, std::int32_t time) {
  const ops::Task& task = work.tasks[time];
  if (time == 0 || !can_stream(work, time) || !can_stream(work, time - 1) ||
      work.tasks[time - 1].domain.images != task.domain.images) {
    return time;
  }
  std::int32_t earliest = 0;
  const auto needs_whole = [&](TensorId id) {
    earliest = std::max(earliest, work.value(id).last_write + 1);
  };
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    const std::int32_t writer = work.value(task.inputs[k]).last_write;
    if (writer == Value::kNever) continue;
    // A view may have other rows than the tensor that was written.
    const std::optional<WindowAxis> window = work.row_window(task, k);
    if (!window || window->input != work.tasks[writer].domain.rows) {
      needs_whole(task.inputs[k]);
    }
  }
  if (task.params_tensor != kAbsent) needs_whole(task.params_tensor);
  return earliest;
}

RowScheduler::RowScheduler(const Workload& work, Range tasks, const Grain& grain) {
  for (std::int32_t stage = 0; stage < tasks.size(); ++stage) {
    const ops::Task& task = work.tasks[tasks.begin + stage];
    stages_.push_back({task.domain.rows, grain.rows_for(work, task), stage,
                       is_private(work.value(task.outputs[0]), tasks)});
    // Stages that each write a part of one tensor keep their order in every row.
    for (std::int32_t earlier = stage - 1;
         earlier >= 0 && tasks.begin + earlier >= work.value(task.outputs[0]).first_write;
         --earlier) {
      if (!work.same_bytes(work.tasks[tasks.begin + earlier].outputs[0], task.outputs[0])) continue;
      stages_[stage].first_writer = stages_[earlier].first_writer;
      link(earlier, stage, WindowAxis::identity(task.domain.rows));
      break;
    }
    for (std::size_t k = 0; k < task.inputs.size(); ++k) {
      const std::int32_t producer = work.value(task.inputs[k]).last_write - tasks.begin;
      if (0 <= producer && producer < stage) link(producer, stage, *task.row_windows[k]);
    }
    // The longer path of a residual block asks first, and so sets the pace of their common source.
    std::ranges::sort(stages_[stage].inputs, std::greater(), &Link::producer);
  }
}

void RowScheduler::link(std::int32_t producer, std::int32_t consumer, const WindowAxis& window) {
  stages_[consumer].inputs.push_back({producer, consumer, window});
  stages_[stages_[producer].first_writer].readers.push_back({producer, consumer, window});
}

std::vector<Range> RowScheduler::rows_of_band(std::int32_t band, std::int32_t bands) const {
  std::vector<Range> rows(stages_.size());
  for (auto stage = std::ssize(stages_) - 1; stage >= 0; --stage) {
    const std::int32_t height = stages_[stage].rows;
    if (!stages_[stage].has_ring) {
      rows[stage] = {height * band / bands, height * (band + 1) / bands};
    }
    if (rows[stage].empty()) continue;
    for (const Link& input : stages_[stage].inputs) {
      rows[input.producer] = hull(rows[input.producer], input.window.sources(rows[stage]));
    }
  }
  return rows;
}

// Runs one band on paper, from the results backwards: a stage asks for its inputs call by call.
class RowScheduler::Simulation {
 public:
  Simulation(const std::vector<StageRows>& stages, std::vector<Range> rows,
             std::vector<std::int32_t>& ring_rows)
      : stages_(stages), rows_(rows), pending_(std::move(rows)), ring_rows_(ring_rows) {}

  std::vector<RowStep> run() {
    std::vector<std::int32_t> sinks(stages_.size());
    std::iota(sinks.begin(), sinks.end(), 0);
    for (const StageRows& stage : stages_) {
      for (const Link& input : stage.inputs) sinks[input.producer] = -1;
    }
    std::erase(sinks, -1);
    // Results that have nothing but a source in common advance side by side.
    const auto is_finished = [&](std::int32_t stage) { return pending_[stage].empty(); };
    for (std::erase_if(sinks, is_finished); !sinks.empty(); std::erase_if(sinks, is_finished)) {
      const std::int32_t laggard = std::ranges::min(sinks, {}, [&](std::int32_t stage) {
        return static_cast<float>(pending_[stage].begin) / static_cast<float>(stages_[stage].rows);
      });
      compute(laggard, pending_[laggard].begin + stages_[laggard].rows_per_call);
    }
    for (auto stage = static_cast<std::int32_t>(stages_.size()); stage-- > 0;) {
      compute(stage, pending_[stage].end);
    }
    return std::move(schedule_);
  }

 private:
  // Computes a stage's rows up to `end`, in whole calls. The first call is short if that lets later
  // ones end where the consumer's needs do.
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the chain is long.
  void compute(std::int32_t stage, std::int32_t end) {
    Range& pending = pending_[stage];
    const std::int32_t grain = stages_[stage].rows_per_call;
    while (pending.begin < std::min(end, pending.end)) {
      const bool is_first = pending.begin == rows_[stage].begin;
      const std::int32_t count = is_first ? (end - pending.begin - 1) % grain + 1 : grain;
      const Range rows = {pending.begin, std::min(pending.begin + count, pending.end)};
      for (const Link& input : stages_[stage].inputs) {
        compute(input.producer, input.window.sources(rows).end);
      }
      record(stage, rows);
      pending.begin = rows.end;
    }
  }

  void record(std::int32_t stage, Range rows) {
    const std::int32_t ring = stages_[stage].first_writer;
    std::int32_t oldest = rows.begin;
    for (const Link& reader : stages_[ring].readers) {
      const Range unread = pending_[reader.consumer];
      if (!unread.empty()) oldest = std::min(oldest, reader.window.sources(unread).begin);
    }
    ring_rows_[ring] = std::max(ring_rows_[ring], rows.end - oldest);
    schedule_.push_back(make_row_step(stage, rows));
  }

  const std::vector<StageRows>& stages_;
  std::vector<Range> rows_;
  std::vector<Range> pending_;
  std::vector<std::int32_t>& ring_rows_;
  std::vector<RowStep> schedule_;
};

RowPlan RowScheduler::plan(std::int32_t bands) const {
  RowPlan plan = {.ring_rows = std::vector<std::int32_t>(stages_.size(), 1)};
  for (std::int32_t band = 0; band < bands; ++band) {
    plan.schedules.push_back(Simulation(stages_, rows_of_band(band, bands), plan.ring_rows).run());
  }
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    plan.ring_rows[stage] = plan.ring_rows[stages_[stage].first_writer];
  }
  return plan;
}

void RowScheduler::avoid_wrapping(RowPlan& plan) const {
  const auto rows_before_wrap = [&](std::int32_t stage, std::int32_t row) {
    const std::int32_t ring = plan.ring_rows[stage];
    return stages_[stage].has_ring ? ring - row % ring : std::numeric_limits<std::int32_t>::max();
  };
  for (std::vector<RowStep>& schedule : plan.schedules) {
    std::vector<RowStep> cut;
    for (const RowStep step : schedule) {
      for (Range rest = {step.first_row, step.first_row + step.rows}; !rest.empty();) {
        std::int32_t count = std::min(rest.size(), rows_before_wrap(step.stage, rest.begin));
        for (const Link& input : stages_[step.stage].inputs) {
          if (input.window.filter != 1 || input.window.stride != 1) continue;
          const std::int32_t source = input.window.source(rest.begin);
          count = std::min(count, source < 0 ? -source : rows_before_wrap(input.producer, source));
        }
        cut.push_back(make_row_step(step.stage, {rest.begin, rest.begin + count}));
        rest.begin += count;
      }
    }
    schedule = std::move(cut);
  }
}

std::int64_t overlap_lead(const Workload& work, Range tasks, std::span<const RowStep> schedule,
                          TensorId input, TensorId output) {
  const std::int32_t images = work.tasks[tasks.begin].domain.images;
  const std::int64_t input_image = work.value(input).bytes / images;
  const std::int64_t output_image = work.value(output).bytes / images;
  std::int64_t lead = -input_image;
  std::int64_t first_needed = input_image;
  for (auto step = schedule.rbegin(); step != schedule.rend(); ++step) {
    const ops::Task& task = work.tasks[tasks.begin + step->stage];
    const Range rows = {step->first_row, step->first_row + step->rows};
    first_needed = std::min(first_needed, first_byte_read(work, task, rows, input));
    if (!work.same_bytes(task.outputs[0], output)) continue;
    lead = std::max(lead, rows.end * (output_image / task.domain.rows) - first_needed);
  }
  return lead + (images - 1) * std::max<std::int64_t>(output_image - input_image, 0);
}

}  // namespace plumb::plan
