// The tasks of a model in the order in which they will run, and how long each tensor is needed.
//
// A "time" is a position in that order. A "view" is a tensor that is another name for the bytes of
// its source, as the result of a RESHAPE is, so only sources need a place.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ops/framework/task.h"

namespace plumb::plan {

// When a tensor that is no view is written and read, through any of its views.
struct TensorUse {
  static constexpr std::int32_t kNever = -1;

  std::int64_t bytes = 0;  // In the arena: 0 for a constant, and for a tensor that nothing uses.
  std::int32_t first_write = kNever;  // Never, for an input.
  std::int32_t last_write = kNever;   // Several tasks may each write a part.
  std::int32_t last_use = kNever;     // Past the last task, if it must outlive the run.
  std::int32_t input = -1;            // Its position among the model's inputs...
  std::int32_t output = -1;           // ...or its outputs.
};

struct Workload {
  const Graph* graph = nullptr;
  std::vector<ops::Task> tasks = {};   // Task::node is -1 for a copy to an output.
  std::vector<TensorId> storage = {};  // As in ops::Lowered.
  std::vector<TensorId> outputs = {};  // Each has bytes of its own, which a task writes.
  bool keeps_inputs = false;
  std::vector<TensorUse> uses = {};  // By TensorId. `measure_lifetimes` fills it.

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(tasks.size()); }
  [[nodiscard]] const Tensor& tensor(TensorId id) const { return graph->tensors[id]; }
  // These two accept a view, and answer for its source.
  [[nodiscard]] const TensorUse& use(TensorId id) const { return uses[storage[id]]; }
  [[nodiscard]] bool same_bytes(TensorId a, TensorId b) const { return storage[a] == storage[b]; }

  // The window by which a task reads the rows of one input, if it does and they are that tensor's.
  [[nodiscard]] std::optional<WindowAxis> row_window(const ops::Task& task,
                                                     std::size_t position) const;
};

// Adds a copy for each output that is an input, a constant or another output.
Workload make_workload(Graph& graph, ops::Lowered lowered, bool keep_inputs);

// Call it whenever the order of the tasks has changed.
void measure_lifetimes(Workload& work);

// Calls `visit` with each tensor that a task reads, its computed parameters included.
template <class Visit>
void for_each_read(const ops::Task& task, const Visit& visit) {
  for (const TensorId id : task.inputs) visit(id);
  if (task.params_tensor != kAbsent) visit(task.params_tensor);
}

// For each task, the bytes of the tensors that exist when it starts and are still needed.
std::vector<std::int64_t> live_bytes_before(const Workload& work, std::int64_t alignment = 1);

}  // namespace plumb::plan
