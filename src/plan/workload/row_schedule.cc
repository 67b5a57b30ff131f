#include "plan/workload/row_schedule.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/check.h"

namespace plumb::plan {
namespace {

RowCall make_row_call(std::int32_t task, Range rows) {
  PLUMB_DCHECK(!rows.empty() && std::in_range<std::uint16_t>(rows.end) &&
               std::in_range<std::uint16_t>(task));
  return {static_cast<std::uint16_t>(task), static_cast<std::uint16_t>(rows.begin),
          static_cast<std::uint16_t>(rows.size())};
}

// The smallest range that holds both.
Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// A convolution whose work items have several rows computes those together, so a call that ends
// within one wastes work.
std::int32_t row_multiple(const ops::Task& task) {
  const bool has_bands =
      task.family == table::FamilyId::convolution && task.domain.split == Domain::Axis::rows;
  return has_bands ? task.domain.granule : 1;
}

// The first byte of a tensor that some rows of a task read; its size if they read none by rows.
std::int64_t first_byte_read(const Workload& work, const ops::Task& task, Range rows,
                             TensorId tensor) {
  const std::int64_t image_bytes = work.use(tensor).bytes / task.domain.images;
  std::int64_t first = image_bytes;
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    if (!work.same_bytes(task.inputs[k], tensor)) continue;
    const WindowAxis& window = *task.row_windows[k];
    first = std::min(first, window.sources(rows).begin * (image_bytes / window.input));
  }
  return first;
}

}  // namespace

std::int32_t CallSize::rows_for(const Workload& work, const ops::Task& task) const {
  // A pixel is a run of the last axis. A task that removes that axis, as ARG_MAX does, has the
  // pixels of its input.
  const Shape& output = work.tensor(task.outputs[0]).shape;
  const Shape& input = task.inputs.empty() ? output : work.tensor(task.inputs[0]).shape;
  const bool drops_axis = input.rank() == output.rank() + 1 &&
                          input.elements() == output.elements() * input[output.rank()];
  const Shape& shape = drops_axis ? input : output;
  const std::int64_t row_length = shape.elements() / task.domain.images / task.domain.rows;
  const auto width = static_cast<std::int32_t>(
      divide_up<std::int64_t>(row_length, shape.rank() == 0 ? 1 : shape[shape.rank() - 1]));
  const std::int32_t min_rows =
      std::max(divide_up(pixels, width), divide_up(task.domain.rows, max_calls));
  return std::min(round_up(min_rows, rows), task.domain.rows);
}

bool can_stream(const Workload& work, std::int32_t time) {
  const ops::Task& task = work.tasks[time];
  if (task.row_windows.empty() || task.outputs.size() != 1 || work.is_partial(task.outputs[0])) {
    return false;
  }
  const Tensor& output = work.tensor(task.outputs[0]);
  const auto is_unfinished = [&](TensorId id) { return work.use(id).last_write >= time; };
  return output.bytes() > 0 && task.domain.rows <= CallSize::kMaxRows &&
         std::ranges::none_of(task.inputs, is_unfinished);
}

std::int32_t earliest_chain_start(const Workload& work, std::int32_t time) {
  const ops::Task& task = work.tasks[time];
  if (time == 0 || work.is_jump_target[time] || !can_stream(work, time) ||
      !can_stream(work, time - 1) || work.tasks[time - 1].domain.images != task.domain.images) {
    return time;
  }
  std::int32_t earliest = 0;
  const auto needs_whole = [&](TensorId id) {
    earliest = std::max(earliest, work.use(id).last_write + 1);
  };
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    const std::int32_t writer = work.use(task.inputs[k]).last_write;
    if (writer == TensorUse::kNever) continue;
    // A view may have other rows than the tensor that was written.
    const std::optional<WindowAxis> window = work.row_window(task, k);
    if (!window || window->input != work.tasks[writer].domain.rows ||
        work.is_partial(task.inputs[k])) {
      needs_whole(task.inputs[k]);
    }
  }
  return earliest;
}

RowScheduler::RowScheduler(const Workload& work, Range tasks, const CallSize& call_size) {
  for (std::int32_t task = 0; task < tasks.size(); ++task) {
    const std::int32_t time = tasks.begin + task;
    const ops::Task& lowered = work.tasks[time];
    PLUMB_DCHECK(can_stream(work, time) &&
                 (task == 0 || earliest_chain_start(work, time) <= tasks.begin));
    const TensorUse& output = work.use(lowered.outputs[0]);
    tasks_.push_back(
        {lowered.domain.rows, call_size.rows_for(work, lowered), task, is_private(output, tasks)});
    tasks_[task].row_multiple = row_multiple(lowered);
    // Tasks that each write a part of one tensor keep their order in every row.
    for (std::int32_t earlier = task - 1;
         earlier >= 0 && tasks.begin + earlier >= output.first_write; --earlier) {
      if (!work.same_bytes(work.tasks[tasks.begin + earlier].outputs[0], lowered.outputs[0])) {
        continue;
      }
      tasks_[task].first_writer = tasks_[earlier].first_writer;
      link(earlier, task, WindowAxis::identity(lowered.domain.rows));
      break;
    }
    for (std::size_t k = 0; k < lowered.inputs.size(); ++k) {
      const std::int32_t producer = work.use(lowered.inputs[k]).last_write - tasks.begin;
      if (0 <= producer && producer < task) link(producer, task, *lowered.row_windows[k]);
    }
    // The longer path of a residual block asks first, and so sets the pace of their common source.
    std::ranges::sort(tasks_[task].inputs, std::greater(), &Link::producer);
  }
}

void RowScheduler::link(std::int32_t producer, std::int32_t consumer, const WindowAxis& window) {
  tasks_[consumer].inputs.push_back({producer, consumer, window});
  tasks_[tasks_[producer].first_writer].readers.push_back({producer, consumer, window});
}

std::vector<Range> RowScheduler::rows_of_band(std::int32_t band, std::int32_t bands) const {
  std::vector<Range> rows(tasks_.size());
  for (auto task = std::ssize(tasks_) - 1; task >= 0; --task) {
    const std::int32_t height = tasks_[task].rows;
    if (!tasks_[task].has_ring) {
      rows[task] = {height * band / bands, height * (band + 1) / bands};
    }
    if (rows[task].empty()) continue;
    for (const Link& input : tasks_[task].inputs) {
      rows[input.producer] = hull(rows[input.producer], input.window.sources(rows[task]));
    }
  }
  return rows;
}

// Finds the schedule of one band, and lengthens the rings to what it needs.
class RowScheduler::Simulation {
 public:
  Simulation(const std::vector<TaskRows>& tasks, std::vector<Range> rows,
             std::vector<std::int32_t>& ring_rows)
      : tasks_(tasks), rows_(rows), pending_(std::move(rows)), ring_rows_(ring_rows) {}

  std::vector<RowCall> run() {
    // A sink is a task that feeds no other in the chain.
    std::vector<std::int32_t> sinks(tasks_.size());
    std::iota(sinks.begin(), sinks.end(), 0);
    for (const TaskRows& task : tasks_) {
      for (const Link& input : task.inputs) sinks[input.producer] = -1;
    }
    std::erase(sinks, -1);
    // Results that have nothing but a source in common advance side by side.
    const auto is_finished = [&](std::int32_t task) { return pending_[task].empty(); };
    for (std::erase_if(sinks, is_finished); !sinks.empty(); std::erase_if(sinks, is_finished)) {
      const std::int32_t furthest_behind = std::ranges::min(sinks, {}, [&](std::int32_t task) {
        return static_cast<float>(pending_[task].begin) / static_cast<float>(tasks_[task].rows);
      });
      compute(furthest_behind,
              pending_[furthest_behind].begin + tasks_[furthest_behind].rows_per_call);
    }
    // An output that outlives the chain may have rows that no task in it reads.
    for (auto task = static_cast<std::int32_t>(tasks_.size()); task-- > 0;) {
      compute(task, pending_[task].end);
    }
    return std::move(schedule_);
  }

 private:
  // Computes a task's rows up to `end`, in whole calls. The first call is short if that lets later
  // ones end where the consumer's needs do.
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the chain is long.
  void compute(std::int32_t task, std::int32_t end) {
    Range& pending = pending_[task];
    std::int32_t rows_per_call = tasks_[task].rows_per_call;
    // The usual task is spared two divisions in each of its many visits.
    if (const std::int32_t multiple = tasks_[task].row_multiple; multiple > 1) {
      rows_per_call = round_up(rows_per_call, multiple);
      end = round_up(end, multiple);
    }
    while (pending.begin < std::min(end, pending.end)) {
      const bool is_first = pending.begin == rows_[task].begin;
      const std::int32_t count =
          is_first ? (end - pending.begin - 1) % rows_per_call + 1 : rows_per_call;
      const Range rows = {pending.begin, std::min(pending.begin + count, pending.end)};
      for (const Link& input : tasks_[task].inputs) {
        compute(input.producer, input.window.sources(rows).end);
      }
      record(task, rows);
      pending.begin = rows.end;
    }
  }

  // Appends a call, and makes its ring long enough to hold every row that is still to be read.
  void record(std::int32_t task, Range rows) {
    const std::int32_t ring = tasks_[task].first_writer;
    std::int32_t oldest = rows.begin;
    for (const Link& reader : tasks_[ring].readers) {
      const Range unread = pending_[reader.consumer];
      if (!unread.empty()) oldest = std::min(oldest, reader.window.sources(unread).begin);
    }
    ring_rows_[ring] = std::max(ring_rows_[ring], rows.end - oldest);
    schedule_.push_back(make_row_call(task, rows));
  }

  const std::vector<TaskRows>& tasks_;
  std::vector<Range> rows_;     // By task: all that this band computes...
  std::vector<Range> pending_;  // ...and what remains of it.
  std::vector<std::int32_t>& ring_rows_;
  std::vector<RowCall> schedule_;
};

RowSchedule RowScheduler::schedule(std::int32_t bands) const {
  RowSchedule schedule = {.ring_rows = std::vector<std::int32_t>(tasks_.size(), 1)};
  for (std::int32_t band = 0; band < bands; ++band) {
    schedule.schedules.push_back(
        Simulation(tasks_, rows_of_band(band, bands), schedule.ring_rows).run());
  }
  // Calls are cut where a ring ends.
  const std::int32_t multiple =
      std::ranges::max_element(tasks_, {}, &TaskRows::row_multiple)->row_multiple;
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    schedule.ring_rows[task] = std::min(
        round_up(schedule.ring_rows[tasks_[task].first_writer], multiple), tasks_[task].rows);
  }
  return schedule;
}

void RowScheduler::avoid_wrapping(RowSchedule& schedule) const {
  const auto rows_before_wrap = [&](std::int32_t task, std::int32_t row) {
    const std::int32_t ring = schedule.ring_rows[task];
    return tasks_[task].has_ring ? ring - row % ring : std::numeric_limits<std::int32_t>::max();
  };
  for (std::vector<RowCall>& calls : schedule.schedules) {
    std::vector<RowCall> cut;
    for (const RowCall call : calls) {
      for (Range rest = {call.first_row, call.first_row + call.rows}; !rest.empty();) {
        std::int32_t count = std::min(rest.size(), rows_before_wrap(call.layer, rest.begin));
        for (const Link& input : tasks_[call.layer].inputs) {
          if (input.window.filter != 1 || input.window.stride != 1) continue;
          // A negative source is padding above the first row, which ends where the ring begins.
          const std::int32_t source = input.window.source(rest.begin);
          count = std::min(count, source < 0 ? -source : rows_before_wrap(input.producer, source));
        }
        cut.push_back(make_row_call(call.layer, {rest.begin, rest.begin + count}));
        rest.begin += count;
      }
    }
    calls = std::move(cut);
  }
}

std::int64_t overlap_lead(const Workload& work, Range tasks, std::span<const RowCall> schedule,
                          TensorId input, TensorId output) {
  const std::int32_t images = work.tasks[tasks.begin].domain.images;
  const std::int64_t input_image = work.use(input).bytes / images;
  const std::int64_t output_image = work.use(output).bytes / images;
  std::int64_t lead = -input_image;
  std::int64_t first_needed = input_image;
  // Going backwards, `first_needed` is the first byte of the input that this or a later call reads.
  for (auto call = schedule.rbegin(); call != schedule.rend(); ++call) {
    const ops::Task& task = work.tasks[tasks.begin + call->layer];
    const Range rows = {call->first_row, call->first_row + call->rows};
    first_needed = std::min(first_needed, first_byte_read(work, task, rows, input));
    if (!work.same_bytes(task.outputs[0], output)) continue;
    lead = std::max(lead, rows.end * (output_image / task.domain.rows) - first_needed);
  }
  // An output with larger images gains on the input with each one.
  return lead + (images - 1) * std::max<std::int64_t>(output_image - input_image, 0);
}

}  // namespace plumb::plan
