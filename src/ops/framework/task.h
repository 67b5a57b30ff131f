// What lowering makes of a graph: kernel calls whose tensors have no address yet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ir/graph.h"
#include "kernels/api/domain.h"
#include "ops/framework/bound_kernel.h"
#include "program/custom_layer.h"

namespace plumb::ops {

struct Task {
  table::FamilyId family = {};
  Kernel kernel = {};
  // None is absent. Several tasks of one node may each write a part of one tensor.
  std::vector<TensorId> inputs = {};
  std::vector<TensorId> outputs = {};

  // Parameters are written once, straight into the Program's constants, where they arrive zeroed
  // and aligned to 8. `write_params` holds all that it needs by value.
  std::size_t params_bytes = 0;
  std::function<void(std::byte*)> write_params = {};
  TensorId params_tensor = kAbsent;  // In their place, the result of an earlier task.

  std::size_t scratch_bytes = 0;  // For each concurrent call; it arrives aligned to 8.
  Domain domain = {};

  // Filled if the task can stream: its one output, whatever its shape, is the domain's images of
  // equal rows, one after another. For each input that is as many images of equal rows, the window
  // by which output rows read them; or nothing if any row may read any of it. See row_layout.h.
  std::vector<std::optional<WindowAxis>> row_windows = {};

  // Output element i depends only on element i of each input that has the output's element count
  // and size, and is written after that is read. So the output may take such an input's place.
  bool elementwise = false;

  std::shared_ptr<const CustomLayer> custom = {};  // For the family `custom`.

  std::int64_t multiply_adds = 0;
  std::int32_t node = 0;  // An index into Graph::nodes.
};

// A task that calls `bound`. Its domain is one tile, until the caller sets another.
Task make_task(BoundKernel bound, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
               std::int32_t node);

struct Lowered {
  std::vector<Task> tasks = {};  // In the order of their nodes.
  // By TensorId: the tensor whose bytes these are. A view names another, which is no view itself.
  std::vector<TensorId> storage = {};
  // By TensorId, as far as it goes: the index of the latest task that writes the tensor, or -1.
  std::vector<std::int32_t> writers = {};
};

}  // namespace plumb::ops
