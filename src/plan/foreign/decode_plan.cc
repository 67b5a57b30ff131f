#include "plan/foreign/decode_plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/plans/micro_plan.h"
#include "ops/control/bodies.h"
#include "plan/foreign/one_plan.h"

namespace plumb::plan {

namespace {

// Plumb keeps variables apart from the arena, and for longer than the file's plan knows.
void unplace_state(const Graph& graph, FilePlan& plan) {
  for (const Node& node : graph.nodes) {
    const bool is_access = node.op == Op::read_variable || node.op == Op::assign_variable;
    for (const std::vector<TensorId>* ids : {&node.inputs, &node.outputs}) {
      for (const TensorId id : *ids) {
        if (id == kAbsent || id >= std::ssize(plan.tensor_offsets)) continue;
        if (is_access || graph.tensors[id].is_variable)
          plan.tensor_offsets[id] = FilePlan::kUnplaced;
      }
    }
  }
}

}  // namespace

FilePlan decode_plan(const formats::StoredPlan& stored, const Graph& graph) {
  if (std::ranges::any_of(graph.nodes, ops::is_control_flow)) {
    return {stored.table, "it does not say where the tensors inside an IF or a WHILE go"};
  }
  const std::span<const std::byte> bytes = stored.contents.bytes;
  Result<FilePlan> decoded = stored.table == formats::kOnePlanTable
                                 ? decode_one_plan(bytes, graph)
                                 : formats::decode_micro_plan(bytes, graph, stored.file_tensors);
  FilePlan plan = decoded ? std::move(*decoded) : FilePlan{.problem = decoded.error().message()};
  plan.table = stored.table;
  unplace_state(graph, plan);
  return plan;
}

}  // namespace plumb::plan
