#include "plan/workload/state_windows.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "ops/framework/registry.h"

namespace plumb::plan {
namespace {

// One operand of the task at a time.
struct Access {
  std::int32_t time = 0;
  std::size_t operand = 0;
};

// A range copy, and the tensors that it is between.
struct Copy : ops::RangeCopy {
  std::int32_t time = 0;
  TensorId source = kAbsent;
  TensorId target = kAbsent;
};

struct StreamingWindow {
  TensorId window = kAbsent;
  Copy history = {};  // The two copies that make it.
  Copy frame = {};
  std::optional<Copy> slice = {};  // Takes the history out of the variable, or puts it there.
};

class WindowFinder {
 public:
  explicit WindowFinder(Workload& work)
      : work_(work),
        reads_(work.uses.size()),
        writes_(work.uses.size()),
        keepers_(work.uses.size()),
        is_in_body_(work.tasks.size()) {
    std::int32_t body_end = 0;
    for (std::int32_t time = 0; time < work.size(); ++time) {
      const ops::Task& task = work.tasks[time];
      for (std::size_t k = 0; k < task.inputs.size(); ++k) {
        reads_[owner_of(task.inputs[k])].push_back({time, k});
      }
      for (const TensorId id : task.outputs) writes_[owner_of(id)].push_back(time);
      is_in_body_[time] = time < body_end;
      body_end = std::max(body_end, time + task.jump.distance);
      if (task.jump.closes_loop()) {
        std::fill_n(is_in_body_.begin() + time + task.jump.distance, -task.jump.distance, true);
      }
    }
    for (const StateUse& state : work.states) ++keepers_[owner_of(state.tensors.after)];
    for (const TensorId id : work.outputs) ++keepers_[id];
  }

  void plan(StateUse& state) {
    const std::optional<StreamingWindow> found = match(state.tensors);
    if (!found) return;
    ++keepers_[found->window];
    const bool is_in_state = found->frame.bytes <= found->history.bytes;
    const std::int32_t start = place_frame(*found);
    if (!is_in_state) return copy_into(*found, found->history, found->history.time);

    if (found->slice) replace(found->slice->time, std::nullopt);
    state.owner = found->window;
    state.frame_bytes = found->frame.bytes;
    state.row_bytes = ring_row_bytes(*found);
    state.tensors.after =
        part_of(found->window, window_bytes(*found) - bytes_of(state.tensors.after),
                bytes_of(state.tensors.after));
    if (state.row_bytes == 0) move_history(*found, state, start);
  }

  void finish() && {
    make_views(work_, parts_);
    for (auto& [time, tasks] : earlier_) {
      const auto [entry, is_kept] = replacements_.try_emplace(time);
      if (is_kept) entry->second.push_back(work_.tasks[time]);
      entry->second.insert(entry->second.begin(), tasks.begin(), tasks.end());
    }
    replace_tasks(work_, std::move(replacements_));
  }

 private:
  [[nodiscard]] TensorId owner_of(TensorId id) const { return work_.storage[id]; }
  [[nodiscard]] std::int32_t bytes_of(TensorId id) const {
    return static_cast<std::int32_t>(work_.tensor(id).bytes());
  }
  static std::int32_t window_bytes(const StreamingWindow& found) {
    return found.history.bytes + found.frame.bytes;
  }

  [[nodiscard]] std::optional<Copy> copy_at(Access read) const {
    const ops::Task& task = work_.tasks[read.time];
    if (read.operand >= task.range_copies.size() || is_in_body_[read.time]) return std::nullopt;
    return Copy{task.range_copies[read.operand], read.time, task.inputs[read.operand],
                owner_of(task.outputs[0])};
  }

  // The copy that is all that happens to a tensor's value.
  [[nodiscard]] std::optional<Copy> sole_reader(TensorId owner) const {
    if (reads_[owner].size() != 1 || keepers_[owner] != 0) return std::nullopt;
    return copy_at(reads_[owner][0]);
  }

  // The copies that write a tensor, or none if anything else does.
  [[nodiscard]] std::vector<Copy> copies_into(TensorId owner) const {
    std::vector<Copy> copies;
    for (const std::int32_t time : writes_[owner]) {
      if (work_.tasks[time].range_copies.empty() || is_in_body_[time]) return {};
      for (std::size_t k = 0; k < work_.tasks[time].inputs.size(); ++k) {
        copies.push_back(*copy_at({time, k}));
      }
    }
    return copies;
  }

  // The window that `history` begins, if a whole tensor is all the rest.
  [[nodiscard]] std::optional<StreamingWindow> window_from(
      const std::optional<Copy>& history) const {
    if (!history || history->to != 0 || history->bytes != bytes_of(history->source)) {
      return std::nullopt;
    }
    const std::vector<Copy> copies = copies_into(history->target);
    if (copies.size() != 2) return std::nullopt;
    const StreamingWindow found = {history->target, *history, copies[copies[0].to == 0 ? 1 : 0]};
    if (found.frame.to != history->bytes || found.frame.bytes != bytes_of(found.frame.source) ||
        window_bytes(found) != bytes_of(found.window)) {
      return std::nullopt;
    }
    return found;
  }

  [[nodiscard]] std::optional<StreamingWindow> match(const StateTensors& state) const {
    const TensorId after = owner_of(state.after);
    const std::optional<Copy> first = sole_reader(state.before);
    if (!first || keepers_[after] != 1) return std::nullopt;
    const bool keeps_all = first->bytes < bytes_of(state.before);
    if (keeps_all && first->bytes != bytes_of(first->target)) return std::nullopt;
    std::optional<StreamingWindow> found =
        window_from(keeps_all ? sole_reader(first->target) : first);
    if (!found) return std::nullopt;
    if (keeps_all) {
      found->slice = first;
      return found->window == after && first->from == found->frame.bytes ? found : std::nullopt;
    }
    const std::vector<Copy> last = copies_into(after);
    if (last.size() != 1 || owner_of(last[0].source) != found->window ||
        last[0].from != found->frame.bytes || last[0].bytes != bytes_of(after) ||
        keepers_[found->window] != 0) {
      return std::nullopt;
    }
    // If the slice has readers of its own, it stays.
    if (reads_[after].empty()) found->slice = last[0];
    return found;
  }

  // The bytes of a row if the window can be a ring, or else 0.
  [[nodiscard]] std::int32_t ring_row_bytes(const StreamingWindow& found) const {
    std::int32_t rows = 0;
    for (const Access read : reads_[found.window]) {
      if (found.slice && read.time == found.slice->time) continue;
      const ops::Task& task = work_.tasks[read.time];
      const std::optional<WindowAxis> window = work_.row_window(task, read.operand);
      // Rows that are read one for one must not wrap.
      if (!window || task.domain.images != 1 || (window->filter == 1 && window->stride == 1) ||
          (rows != 0 && rows != window->input)) {
        return 0;
      }
      rows = window->input;
    }
    // A ring is at most a frame longer than its window, and a cursor has 16 bits.
    if (rows == 0 || 2 * std::int64_t{rows} > std::numeric_limits<std::uint16_t>::max()) return 0;
    const std::int32_t row_bytes = window_bytes(found) / rows;
    return found.frame.bytes % row_bytes == 0 ? row_bytes : 0;
  }

  // Removes the tasks that make the window, and has the frame get there in another way. Returns the
  // time at which it is first written.
  std::int32_t place_frame(const StreamingWindow& found) {
    replace(found.history.time, std::nullopt);
    replace(found.frame.time, std::nullopt);
    const TensorId frame = owner_of(found.frame.source);
    const TensorUse& use = work_.uses[frame];
    const bool is_free = use.first_write != TensorUse::kNever && keepers_[frame] == 0 &&
                         std::ranges::all_of(writes_[frame], [&](std::int32_t time) {
                           return !is_in_body_[time] && work_.tasks[time].range_copies.empty() &&
                                  std::ranges::count(work_.tasks[time].outputs, frame) == 1;
                         });
    if (!is_free) {
      copy_into(found, found.frame, found.frame.time);
      return found.frame.time;
    }
    ++keepers_[frame];
    parts_[frame] = {found.window, found.frame.to};
    return use.first_write;
  }

  TensorId part_of(TensorId whole, std::int32_t position, std::int32_t bytes) {
    const DType type = work_.tensor(whole).type;
    const TensorId part =
        work_.add({.type = type, .shape = {bytes / static_cast<std::int32_t>(size_of(type))}});
    parts_[part] = {whole, position};
    return part;
  }

  // A copy on behalf of the task that joined the window.
  ops::Task joining_copy(const StreamingWindow& found, TensorId from, TensorId to) const {
    const ops::Task& join = work_.tasks[found.history.time];
    ops::Task task = ops::copy_task(*work_.graph, from, to, join.node);
    task.origin = join.origin;
    task.elementwise = false;
    return task;
  }

  void copy_into(const StreamingWindow& found, const Copy& copy, std::int32_t time) {
    replace(time, joining_copy(found, copy.source, part_of(found.window, copy.to, copy.bytes)));
  }

  // What the last run left lies at the end of the window, under the name of `before`.
  void move_history(const StreamingWindow& found, const StateUse& state, std::int32_t time) {
    const TensorId before = state.tensors.before;
    const std::int32_t history = found.history.bytes;
    const TensorId from = part_of(before, bytes_of(before) - history, history);
    work_.storage[before] = found.window;
    earlier_[time].push_back(joining_copy(found, from, part_of(found.window, 0, history)));
  }

  void replace(std::int32_t time, std::optional<ops::Task> task) {
    std::vector<ops::Task>& tasks = replacements_[time];
    if (task) tasks.push_back(std::move(*task));
  }

  Workload& work_;
  // By owner.
  std::vector<std::vector<Access>> reads_;
  std::vector<std::vector<std::int32_t>> writes_;
  std::vector<std::int32_t> keepers_;  // How many outputs, variables and windows need it.
  std::vector<bool> is_in_body_;       // By time: whether the task may run twice, or not at all.
  std::map<TensorId, Part> parts_;
  std::map<std::int32_t, std::vector<ops::Task>> replacements_;
  std::map<std::int32_t, std::vector<ops::Task>> earlier_;  // To run before the task at a time.
};

}  // namespace

void find_state_windows(Workload& work, const std::vector<bool>& is_shared) {
  if (work.states.empty()) return;
  WindowFinder finder(work);
  for (StateUse& state : work.states) {
    if (!is_shared[state.tensors.variable]) finder.plan(state);
  }
  std::move(finder).finish();
}

}  // namespace plumb::plan
