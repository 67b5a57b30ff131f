#include "plan/workload/workload.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/bytes.h"
#include "ops/framework/assignment.h"
#include "ops/framework/registry.h"

namespace plumb::plan {
namespace {

// A loop runs its tasks again, so whatever crosses either of its ends lives through all of it.
void extend_over_loop(Workload& work, Range loop) {
  const auto extend = [&](TensorId id) {
    TensorUse& use = work.uses[work.storage[id]];
    if (use.first_write < loop.begin) use.last_use = std::max(use.last_use, loop.end - 1);
    if (use.first_write >= loop.begin && use.last_use >= loop.end) use.first_write = loop.begin - 1;
  };
  for (std::int32_t time = loop.begin; time < loop.end; ++time) {
    std::ranges::for_each(work.tasks[time].inputs, extend);
    std::ranges::for_each(work.tasks[time].outputs, extend);
  }
}

}  // namespace

std::optional<WindowAxis> Workload::row_window(const ops::Task& task, std::size_t position) const {
  return position < task.row_windows.size() ? task.row_windows[position] : std::nullopt;
}

TensorId Workload::add(Tensor tensor) {
  const TensorId id = graph->add(std::move(tensor));
  storage.push_back(id);
  values.push_back(id);
  positions.push_back(0);
  return id;
}

Workload make_workload(Graph& graph, ops::Lowered lowered, bool keep_inputs) {
  Workload work = {&graph, std::move(lowered.tasks), std::move(lowered.storage),
                   std::move(lowered.values), std::vector<std::int32_t>(graph.tensors.size())};
  work.keeps_inputs = keep_inputs;
  std::vector<bool> is_bound(graph.tensors.size());
  for (const TensorId id : graph.inputs) is_bound[id] = true;
  for (const StateTensors& state : graph.states) {
    is_bound[state.before] = true;
    work.states.push_back({state, state.before});
  }
  for (const TensorId id : graph.outputs) {
    const TensorId source = work.storage[id];
    if (!is_bound[source] && !graph.tensors[source].is_constant()) {
      is_bound[source] = true;
      work.outputs.push_back(source);
      continue;
    }
    const Tensor& tensor = graph.tensors[id];
    const TensorId copy = work.add({tensor.name, tensor.type, tensor.shape});
    work.outputs.push_back(copy);
    if (graph.tensors[copy].bytes() > 0) work.tasks.push_back(ops::copy_task(graph, id, copy, -1));
  }
  measure_lifetimes(work);
  return work;
}

void assign_variables(Workload& work) {
  std::vector<ops::Assignment> assignments;
  std::vector<TensorId> pinned = work.outputs;
  for (const StateUse& state : work.states) {
    pinned.push_back(state.owner);
    if (state.frame_bytes == 0) assignments.push_back({state.tensors.before, state.tensors.after});
  }
  if (assignments.empty()) return;
  ops::Lowered lowered = {.tasks = std::move(work.tasks),
                          .storage = std::move(work.storage),
                          .values = std::move(work.values)};
  std::map<TensorId, TensorId> last_values;
  for (const auto [place, value] : ops::assign(*work.graph, lowered, {}, assignments, pinned, -1)) {
    last_values[place] = value;
  }
  work.tasks = std::move(lowered.tasks);
  work.storage = std::move(lowered.storage);
  work.values = std::move(lowered.values);
  work.positions.resize(work.storage.size());
  for (StateUse& state : work.states) {
    const auto changed = last_values.find(state.tensors.before);
    if (changed != last_values.end()) state.tensors.after = changed->second;
  }
  measure_lifetimes(work);
}

void measure_lifetimes(Workload& work) {
  work.uses.assign(work.storage.size(), {});
  work.is_jump_target.assign(work.tasks.size() + 1, false);
  for (std::int32_t k = 0; k < std::ssize(work.states); ++k) {
    work.uses[work.states[k].owner] = {.last_use = work.size(), .state = k};
  }
  const auto touch = [&](TensorId id, std::int32_t time) -> TensorUse& {
    const Tensor& tensor = work.tensor(work.storage[id]);
    TensorUse& use = work.uses[work.storage[id]];
    if (!tensor.is_constant() && use.state < 0)
      use.bytes = static_cast<std::int64_t>(tensor.bytes());
    use.last_use = std::max(use.last_use, time);
    return use;
  };
  for (std::int32_t k = 0; k < std::ssize(work.graph->inputs); ++k) {
    touch(work.graph->inputs[k], work.keeps_inputs ? work.size() : 0).input = k;
  }
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const ops::Task& task = work.tasks[time];
    for (const TensorId id : task.inputs) touch(id, time);
    for (const ops::Assignment& assignment : task.assignments) touch(assignment.value, time);
    for (const TensorId id : task.outputs) {
      TensorUse& use = touch(id, time);
      if (use.first_write == TensorUse::kNever && use.state < 0) use.first_write = time;
      use.last_write = time;
    }
  }
  for (std::int32_t k = 0; k < std::ssize(work.outputs); ++k) {
    touch(work.outputs[k], work.size()).output = k;
  }
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const Jump& jump = work.tasks[time].jump;
    if (jump.kind != Jump::Kind::none) work.is_jump_target[time + jump.distance] = true;
    if (jump.closes_loop()) extend_over_loop(work, {time + jump.distance, time + 1});
  }
}

void replace_tasks(Workload& work, std::map<std::int32_t, std::vector<ops::Task>> replacements) {
  std::vector<std::int32_t> new_times = {0};
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const auto replaced = replacements.find(time);
    const auto count = replaced == replacements.end() ? 1 : std::ssize(replaced->second);
    new_times.push_back(new_times.back() + static_cast<std::int32_t>(count));
  }
  std::vector<ops::Task> tasks;
  tasks.reserve(new_times.back());
  for (std::int32_t time = 0; time < work.size(); ++time) {
    if (const auto replaced = replacements.find(time); replaced != replacements.end()) {
      std::ranges::move(replaced->second, std::back_inserter(tasks));
      continue;
    }
    Jump& jump = tasks.emplace_back(std::move(work.tasks[time])).jump;
    jump.distance = new_times[time + jump.distance] - new_times[time];
  }
  work.tasks = std::move(tasks);
  measure_lifetimes(work);
}

void make_views(Workload& work, const std::map<TensorId, Part>& parts) {
  std::vector<TensorId> pending;
  for (TensorId id = 0; id < std::ssize(work.storage); ++id) {
    // A part's whole is settled first. Slices may nest too deeply for recursion.
    for (pending = {id}; !pending.empty();) {
      const TensorId view = pending.back();
      const auto part = parts.find(work.values[view]);
      if (part == parts.end()) {
        pending.pop_back();
      } else if (const TensorId whole = part->second.whole; parts.contains(work.values[whole])) {
        pending.push_back(whole);
      } else {
        work.storage[view] = work.storage[whole];
        work.values[view] = work.values[whole];
        work.positions[view] += work.positions[whole] + part->second.position;
      }
    }
  }
}

std::vector<std::int64_t> live_bytes_before(const Workload& work, std::int64_t alignment) {
  std::vector<std::int64_t> live(work.tasks.size() + 2);
  for (const TensorUse& use : work.uses) {
    live[use.first_write + 1] += round_up(use.bytes, alignment);
    live[use.last_use + 1] -= round_up(use.bytes, alignment);
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

std::vector<std::int64_t> live_bytes_during(const Workload& work) {
  std::vector<std::int64_t> live = live_bytes_before(work);
  for (std::int32_t time = 0; time < work.size(); ++time) {
    if (work.tasks[time].elementwise) {
      live[time] = std::max(live[time], live[time + 1]);
      continue;
    }
    for (const TensorId id : work.tasks[time].outputs) {
      if (work.use(id).first_write == time) live[time] += work.use(id).bytes;
    }
  }
  live.pop_back();
  return live;
}

}  // namespace plumb::plan
