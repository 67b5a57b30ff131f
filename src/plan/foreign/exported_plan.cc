#include "plan/foreign/exported_plan.h"

#include <algorithm>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "plan/arena/placement.h"
#include "plan/foreign/one_scratch.h"

namespace plumb::plan {
namespace {

constexpr std::int64_t kForeignAlignment = 16;

// An allocation per tensor, which is empty if it needs no place.
std::vector<Allocation> tensor_allocations(const Graph& graph, ForeignRuntime runtime) {
  const auto end = static_cast<std::int32_t>(graph.nodes.size());
  std::vector<Allocation> allocations(graph.tensors.size());
  const auto create = [&](TensorId id, std::int32_t first, std::int32_t last) {
    // An empty tensor still gets an offset of its own.
    allocations[id] = {
        std::max<std::int64_t>(static_cast<std::int64_t>(graph.tensors[id].bytes()), 1), first,
        last};
  };
  for (const TensorId id : graph.inputs) {
    create(id, 0, runtime == ForeignRuntime::one_interpreter ? end : 0);
  }
  for (std::int32_t time = 0; time < end; ++time) {
    for (const TensorId id : graph.nodes[time].inputs) {
      if (id != kAbsent) allocations[id].last = std::max(allocations[id].last, time);
    }
    for (const TensorId id : graph.nodes[time].outputs) create(id, time, time);
  }
  for (const TensorId id : graph.outputs) allocations[id].last = end;
  return allocations;
}

}  // namespace

Result<ForeignPlan> make_file_plan(const Graph& graph, ForeignRuntime runtime) {
  std::vector<Allocation> allocations = tensor_allocations(graph, runtime);
  ForeignPlan result;
  for (std::int32_t time = 0; time < std::ssize(graph.nodes); ++time) {
    const std::int64_t scratch = runtime == ForeignRuntime::one_interpreter
                                     ? one_scratch_bytes(graph, graph.nodes[time])
                                     : 0;
    allocations.push_back({scratch, std::max(time - 1, 0), time + 1});
    result.plan.order.push_back(time);
  }
  result.arena_bytes = place_allocations(allocations, kForeignAlignment).arena_bytes;
  if (result.arena_bytes > kMaxBytes) {
    return unsupported("the file's plan would need ", result.arena_bytes, " bytes, more than ",
                       kMaxBytes);
  }
  for (std::size_t k = 0; k < allocations.size(); ++k) {
    auto& offsets =
        k < graph.tensors.size() ? result.plan.tensor_offsets : result.plan.scratch_offsets;
    offsets.push_back(allocations[k].bytes > 0 ? allocations[k].offset : FilePlan::kUnplaced);
  }
  return result;
}

}  // namespace plumb::plan
