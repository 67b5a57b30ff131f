#include "plan/schedule/close_gaps.h"

#include <algorithm>
#include <span>

namespace plumb::plan {
namespace {

// How far back from a reader the tasks that move may lie. It keeps the time linear.
constexpr std::int32_t kMaxMovedTasks = 16;

// Whether a task reads the one result of another by the rows in which it is written.
bool streams_into(const Workload& work, const ops::Task& writer, const ops::Task& reader) {
  if (writer.row_windows.empty() || writer.domain.images != reader.domain.images) return false;
  for (std::size_t k = 0; k < reader.inputs.size(); ++k) {
    const std::optional<WindowAxis> window = work.row_window(reader, k);
    if (window && window->input == writer.domain.rows &&
        work.same_bytes(reader.inputs[k], writer.outputs[0])) {
      return true;
    }
  }
  return false;
}

bool uses_output_of(const Workload& work, const ops::Task& task, const ops::Task& writer) {
  bool uses = false;
  const auto check = [&](TensorId id) {
    for (const TensorId output : writer.outputs) uses |= work.same_bytes(id, output);
  };
  std::ranges::for_each(task.inputs, check);
  std::ranges::for_each(task.outputs, check);
  return uses;
}

// The `stream` may run after the `gap` if neither depends on the other. It should if its result is
// larger than all that would be held for longer: its own inputs, and the results of the gap.
bool should_swap(const Workload& work, std::span<const ops::Task> stream,
                 std::span<const ops::Task> gap) {
  std::int64_t held = 0;
  for (const ops::Task& task : stream) {
    for (const ops::Task& other : gap) {
      if (uses_output_of(work, other, task) || uses_output_of(work, task, other)) return false;
    }
    for (const TensorId id : task.inputs) {
      const auto writes = [&](const ops::Task& own) { return work.same_bytes(own.outputs[0], id); };
      if (std::ranges::none_of(stream, writes)) held += work.use(id).bytes;
    }
  }
  for (const ops::Task& task : gap) {
    for (const TensorId id : task.outputs) held += work.use(id).bytes;
  }
  return held < work.use(stream.back().outputs[0]).bytes;
}

// Looks for a stream that ends in the task at `time`, and that other tasks interrupt.
bool close_gap_before(Workload& work, std::int32_t time, std::int32_t earliest) {
  const std::span<ops::Task> tasks = work.tasks;
  std::int32_t end = time;
  while (end > earliest && !streams_into(work, tasks[end - 1], tasks[time])) --end;
  if (end == time || end == earliest) return false;
  // It begins where the tensors that it passes on grow large.
  const std::int64_t bytes = work.use(tasks[end - 1].outputs[0]).bytes;
  std::int32_t begin = end - 1;
  while (begin > earliest && streams_into(work, tasks[begin - 1], tasks[begin]) &&
         work.use(tasks[begin - 1].outputs[0]).bytes >= bytes) {
    --begin;
  }
  if (!should_swap(work, tasks.subspan(begin, end - begin), tasks.subspan(end, time - end))) {
    return false;
  }
  std::rotate(tasks.begin() + begin, tasks.begin() + end, tasks.begin() + time);
  return true;
}

}  // namespace

void close_gaps(Workload& work) {
  bool changed = false;
  std::int32_t barrier = 0;  // No task moves across a jump, or across its target.
  for (std::int32_t time = 0; time < work.size(); ++time) {
    if (work.is_jump_target[time]) barrier = time;
    if (work.tasks[time].jump.kind != Jump::Kind::none) barrier = time + 1;
    if (barrier >= time || work.tasks[time].row_windows.empty()) continue;
    changed |= close_gap_before(work, time, std::max(barrier, time - kMaxMovedTasks));
  }
  if (changed) measure_lifetimes(work);
}

}  // namespace plumb::plan
