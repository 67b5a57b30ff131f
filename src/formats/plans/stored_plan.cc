#include "formats/plans/stored_plan.h"

#include <utility>

#include "core/error.h"
#include "formats/plans/micro_plan.h"
#include "plan/foreign/one_plan.h"

namespace plumb::formats {
namespace {

Result<FilePlan> decode_plan(const VerifiedFile& file, const schema::Metadata& entry,
                             const Graph& graph) {
  PLUMB_TRY_VALUE(bytes, file.buffer(entry.buffer()));
  if (string_of(entry.name()) == kOnePlanTable) return decode_one_plan(bytes, graph);
  std::size_t tensors = 0;
  for (const schema::Subgraph* subgraph : *file.model().subgraphs()) {
    tensors += length_of(subgraph->tensors());
  }
  return decode_micro_plan(bytes, graph, tensors);
}

}  // namespace

std::optional<FilePlan> read_plan(const VerifiedFile& file, const Graph& graph) {
  const schema::Metadata* own = file.find_metadata(kMicroPlanTable);
  const schema::Metadata* other = file.find_metadata(kOnePlanTable);
  if (file.format() == Format::circle) std::swap(own, other);
  const schema::Metadata* entry = own != nullptr ? own : other;
  if (entry == nullptr) return std::nullopt;

  Result<FilePlan> decoded = decode_plan(file, *entry, graph);
  FilePlan plan = decoded ? std::move(*decoded) : FilePlan{.problem = decoded.error().message()};
  plan.table = string_of(entry->name());
  return plan;
}

}  // namespace plumb::formats
