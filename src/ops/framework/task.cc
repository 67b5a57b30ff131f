#include "ops/framework/task.h"

#include <algorithm>
#include <utility>

#include "program/chain.h"

namespace plumb::ops {

Task make_task(BoundKernel bound, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
               std::int32_t node) {
  bound.scratch_bytes += operand_table_bytes(inputs.size(), outputs.size());
  Task task = {.family = bound.family,
               .kernel = bound.kernel,
               .inputs = std::move(inputs),
               .outputs = std::move(outputs),
               .params_bytes = bound.params.size(),
               .scratch_bytes = bound.scratch_bytes,
               .node = node};
  task.write_params = [bytes = std::move(bound.params)](std::byte* params) {
    std::ranges::copy(bytes, params);
  };
  return task;
}

bool may_overwrite(const Graph& graph, std::span<const TensorId> storage, const Task& task,
                   std::size_t output, TensorId owner) {
  const Tensor& result = graph.tensors[task.outputs[output]];
  for (std::int32_t k = 0; k < std::ssize(task.inputs); ++k) {
    if (storage[task.inputs[k]] != owner) continue;
    const Tensor& input = graph.tensors[task.inputs[k]];
    const bool is_allowed =
        task.elementwise ? task.outputs.size() == 1 && size_of(input.type) == size_of(result.type)
                         : output < task.overwrites.size() && task.overwrites[output] == k;
    if (!is_allowed || input.bytes() != result.bytes()) return false;
  }
  return result.bytes() == graph.tensors[owner].bytes();
}

TensorId Lowered::add(Graph& graph, Tensor tensor) {
  const TensorId id = graph.add(std::move(tensor));
  adopt_new_tensors(graph);
  return id;
}

void Lowered::adopt_new_tensors(const Graph& graph) {
  for (auto id = static_cast<TensorId>(storage.size()); id < std::ssize(graph.tensors); ++id) {
    storage.push_back(id);
    values.push_back(id);
  }
}

void Lowered::alias(TensorId view, TensorId source) {
  storage[view] = storage[source];
  values[view] = values[source];
}

}  // namespace plumb::ops
