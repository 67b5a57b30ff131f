#include "plan/foreign/decode_plan.h"

#include <utility>

#include "formats/plans/micro_plan.h"
#include "plan/foreign/one_plan.h"

namespace plumb::plan {

FilePlan decode_plan(const formats::StoredPlan& stored, const Graph& graph) {
  const std::span<const std::byte> bytes = stored.contents.bytes;
  Result<FilePlan> decoded = stored.table == formats::kOnePlanTable
                                 ? decode_one_plan(bytes, graph)
                                 : formats::decode_micro_plan(bytes, graph, stored.file_tensors);
  FilePlan plan = decoded ? std::move(*decoded) : FilePlan{.problem = decoded.error().message()};
  plan.table = stored.table;
  return plan;
}

}  // namespace plumb::plan
