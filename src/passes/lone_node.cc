#include "passes/lone_node.h"

#include <algorithm>
#include <utility>

#include "ops/framework/registry.h"
#include "program/run_kernel.h"

namespace plumb::passes {
namespace {

// Gives each tensor that a task writes an allocation of its own.
class HeapTensors {
 public:
  HeapTensors(const Graph& graph, const ops::Lowered& lowered)
      : graph_(graph), storage_(lowered.storage), results_(graph.tensors.size()) {}

  std::byte* writable(TensorId id) {
    std::vector<std::byte>& result = results_[storage_[id]];
    // An empty tensor needs an address too.
    result.resize(std::max<std::size_t>(graph_.tensors[id].bytes(), 1));
    return result.data();
  }

  const std::byte* readable(TensorId id) {
    const Tensor& source = graph_.tensors[storage_[id]];
    if (source.packing != nullptr && results_[storage_[id]].empty()) {
      source.packing->write(writable(id));
    }
    return source.data.bytes.empty() ? writable(id) : source.data.bytes.data();
  }

  SharedBytes value_of(TensorId id, bool is_last_use) {
    const Tensor& source = graph_.tensors[storage_[id]];
    if (source.is_constant()) return source.data;
    const std::byte* const first = writable(id);
    std::vector<std::byte>& result = results_[storage_[id]];
    if (is_last_use && result.size() == graph_.tensors[id].bytes()) return share(std::move(result));
    return share({first, first + graph_.tensors[id].bytes()});
  }

 private:
  const Graph& graph_;
  const std::vector<TensorId>& storage_;
  std::vector<std::vector<std::byte>> results_;
};

bool run_task(const ops::Task& task, HeapTensors& tensors) {
  std::vector<std::byte> params(task.params_bytes);
  if (task.write_params) task.write_params(params.data());
  std::vector<const std::byte*> inputs(task.inputs.size());
  std::vector<std::byte*> outputs(task.outputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = tensors.readable(task.inputs[k]);
  for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k] = tensors.writable(task.outputs[k]);
  std::vector<std::byte> scratch(task.scratch_bytes);
  return run_kernel(task.kernel, task.domain, {params.data(), inputs, outputs, scratch.data()});
}

// Counts a turn of the loop that `task` closes, and returns the distance to the next task.
std::int32_t follow_repeat(const ops::Task& task, HeapTensors& tensors) {
  PLUMB_DCHECK(task.jump.kind == Jump::Kind::repeat);
  return task.jump.count_turn(tensors.writable(task.inputs[0]));
}

}  // namespace

Result<LoneNode, LoadError> LoneNode::lower(std::span<const Tensor> tensors, Node node,
                                            Target target) {
  LoneNode lone;
  lone.graph_.tensors.reserve(node.inputs.size() + node.outputs.size());
  for (std::vector<TensorId>* ids : {&node.inputs, &node.outputs, &node.intermediates}) {
    for (TensorId& id : *ids) {
      if (id != kAbsent) id = lone.graph_.add(tensors[id]);
    }
  }
  lone.graph_.outputs = node.outputs;
  lone.graph_.nodes.push_back(std::move(node));
  PLUMB_TRY_VALUE(lowered, ops::lower_graph(lone.graph_, {target}));
  lone.lowered_ = std::move(lowered);
  return lone;
}

std::int64_t LoneNode::multiply_adds() const {
  std::int64_t total = 0;
  for (auto task = lowered_.tasks.begin(); task != lowered_.tasks.end(); ++task) {
    total += task->multiply_adds;
    for (auto earlier = task + task->jump.distance; earlier < task; ++earlier) {
      total += earlier->multiply_adds * (task->jump.count - 1);
    }
  }
  return total;
}

Result<std::vector<SharedBytes>> LoneNode::run() const {
  HeapTensors tensors(graph_, lowered_);
  for (auto task = lowered_.tasks.begin(); task != lowered_.tasks.end();) {
    if (task->jump.kind != Jump::Kind::none) {
      task += follow_repeat(*task, tensors);
    } else if (!run_task(*task++, tensors)) {
      return invalid(
          "its inputs hold an index out of range, a negative exponent, or a divisor of zero");
    }
  }
  std::vector<SharedBytes> values;
  values.reserve(graph_.outputs.size());
  for (const TensorId id : graph_.outputs) {
    values.push_back(tensors.value_of(id, values.size() + 1 == graph_.outputs.size()));
  }
  return values;
}

}  // namespace plumb::passes
