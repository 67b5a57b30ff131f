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

}  // namespace plumb::ops
