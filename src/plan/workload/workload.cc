#include "plan/workload/workload.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/bytes.h"
#include "ops/framework/registry.h"

namespace plumb::plan {

std::optional<WindowAxis> Workload::row_window(const ops::Task& task, std::size_t position) const {
  if (position >= task.row_windows.size() || !task.row_windows[position]) return std::nullopt;
  const WindowAxis& window = *task.row_windows[position];
  const Shape& shape = tensor(task.inputs[position]).shape;
  if (shape.rank() < 2 || shape[0] != task.domain.images || shape[1] != window.input) {
    return std::nullopt;
  }
  return window;
}

Workload make_workload(Graph& graph, ops::Lowered lowered, bool keep_inputs) {
  Workload work = {&graph, std::move(lowered.tasks), std::move(lowered.storage)};
  work.keeps_inputs = keep_inputs;
  std::vector<bool> is_bound(graph.tensors.size());
  for (const TensorId id : graph.inputs) is_bound[id] = true;
  for (const TensorId id : graph.outputs) {
    const TensorId source = work.storage[id];
    if (!is_bound[source] && !graph.tensors[source].is_constant()) {
      is_bound[source] = true;
      work.outputs.push_back(source);
      continue;
    }
    const Tensor& tensor = graph.tensors[id];
    const TensorId copy = graph.add({tensor.name, tensor.type, tensor.shape});
    work.storage.push_back(copy);
    work.outputs.push_back(copy);
    if (graph.tensors[copy].bytes() > 0) work.tasks.push_back(ops::copy_task(graph, id, copy, -1));
  }
  measure_lifetimes(work);
  return work;
}

void measure_lifetimes(Workload& work) {
  work.uses.assign(work.storage.size(), {});
  const auto touch = [&](TensorId id, std::int32_t time) -> TensorUse& {
    const Tensor& tensor = work.tensor(work.storage[id]);
    TensorUse& use = work.uses[work.storage[id]];
    if (!tensor.is_constant()) use.bytes = static_cast<std::int64_t>(tensor.bytes());
    use.last_use = std::max(use.last_use, time);
    return use;
  };
  for (std::int32_t k = 0; k < std::ssize(work.graph->inputs); ++k) {
    touch(work.graph->inputs[k], work.keeps_inputs ? work.size() : 0).input = k;
  }
  for (std::int32_t time = 0; time < work.size(); ++time) {
    for_each_read(work.tasks[time], [&](TensorId id) { touch(id, time); });
    for (const TensorId id : work.tasks[time].outputs) {
      TensorUse& use = touch(id, time);
      if (use.first_write == TensorUse::kNever) use.first_write = time;
      use.last_write = time;
    }
  }
  for (std::int32_t k = 0; k < std::ssize(work.outputs); ++k) {
    touch(work.outputs[k], work.size()).output = k;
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

}  // namespace plumb::plan
