// The tasks of a model in the order in which they will run, and how long each tensor is needed.
//
// A "time" is a position in that order. A "view" is a tensor that is another name for the bytes of
// its source, as the result of a RESHAPE is, or for a part of them. So only the tensors that own
// their bytes need a place.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ops/framework/task.h"

namespace plumb::plan {

// When a tensor that owns its bytes is written and read, under any of its names.
struct TensorUse {
  static constexpr std::int32_t kNever = -1;

  // In the arena: 0 for a constant, for a part of the state, and for a tensor that nothing uses.
  std::int64_t bytes = 0;
  std::int32_t first_write = kNever;  // Never, for an input or a part of the state.
  std::int32_t last_write = kNever;   // Several tasks may each write a part, or a new value.
  std::int32_t last_use = kNever;     // Past the last task, if it must outlive the run.
  std::int32_t input = -1;            // Its position among the model's inputs...
  std::int32_t output = -1;           // ...or its outputs...
  std::int32_t state = -1;            // ...or in Workload::states.
};

// A variable that a graph uses.
struct StateUse {
  StateTensors tensors = {};
  // The owner of its bytes in the state: `tensors.before`, or a window that ends with the value.
  TensorId owner = kAbsent;
  // For a window, as in state_windows.h: the bytes that are new in each run...
  std::int32_t frame_bytes = 0;
  std::int32_t row_bytes = 0;  // ...and those of a row, if it is in a ring.
};

struct Workload {
  Graph* graph = nullptr;
  std::vector<ops::Task> tasks = {};  // Task::node is -1 for a copy that the planner has added.
  // By TensorId. The first two are as in ops::Lowered.
  std::vector<TensorId> storage = {};
  std::vector<TensorId> values = {};
  std::vector<std::int32_t> positions = {};  // Of its first byte in the tensor of its value.
  std::vector<TensorId> outputs = {};        // Each has bytes of its own, which a task writes.
  std::vector<StateUse> states = {};
  bool keeps_inputs = false;
  // `measure_lifetimes` fills these.
  std::vector<TensorUse> uses = {};       // By TensorId.
  std::vector<bool> is_jump_target = {};  // By time, the end included.

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(tasks.size()); }
  [[nodiscard]] const Tensor& tensor(TensorId id) const { return graph->tensors[id]; }
  // These three accept any tensor, and answer for the owner of its bytes.
  [[nodiscard]] const TensorUse& use(TensorId id) const { return uses[storage[id]]; }
  [[nodiscard]] bool same_bytes(TensorId a, TensorId b) const { return storage[a] == storage[b]; }
  [[nodiscard]] bool is_partial(TensorId id) const {
    return tensor(id).bytes() != tensor(storage[id]).bytes();
  }

  // The window by which a task reads the rows of one input, if it does.
  [[nodiscard]] std::optional<WindowAxis> row_window(const ops::Task& task,
                                                     std::size_t position) const;

  // Adds a tensor with bytes of its own. Invalidates references to tensors.
  TensorId add(Tensor tensor);
};

// Adds a copy for each output that is an input, a constant, a variable or another output. The
// variables are not yet given their new values: `assign_variables` does that.
Workload make_workload(Graph& graph, ops::Lowered lowered, bool keep_inputs);

// Puts each variable's last value in its place, unless it has a window. The order is then final.
void assign_variables(Workload& work);

// Call it whenever the tasks, or the owners of bytes, have changed.
void measure_lifetimes(Workload& work);

// Puts other tasks, or none, in the place of those at some times. None of these may be a jump.
void replace_tasks(Workload& work, std::map<std::int32_t, std::vector<ops::Task>> replacements);

// A tensor that is to become a part of another.
struct Part {
  TensorId whole = kAbsent;
  std::int32_t position = 0;
};

// Makes each owner of `parts` a view, along with its own views. A whole may be a view already, or
// be among the parts.
void make_views(Workload& work, const std::map<TensorId, Part>& parts);

// For each task, the bytes of the tensors that exist when it starts and are still needed.
std::vector<std::int64_t> live_bytes_before(const Workload& work, std::int64_t alignment = 1);

// For each time, the end included, the bytes of the tensors that are alive while its task runs. An
// elementwise task is taken to work in place.
std::vector<std::int64_t> live_bytes_during(const Workload& work);

}  // namespace plumb::plan
