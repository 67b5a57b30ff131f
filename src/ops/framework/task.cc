#include "ops/framework/task.h"

#include <algorithm>
#include <utility>

#include "core/check.h"
#include "program/chain.h"

namespace plumb::ops {

Task make_task(BoundKernel bound, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
               std::int32_t node) {
  PLUMB_DCHECK(inputs.size() <= kMaxOperands && outputs.size() <= kMaxOperands);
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
