#include "formats/tflite/find_plan.h"

#include <utility>

namespace plumb::formats {

std::optional<StoredPlan> find_plan(const VerifiedFile& file) {
  const schema::Metadata* own = file.find_metadata(kMicroPlanTable);
  const schema::Metadata* other = file.find_metadata(kOnePlanTable);
  if (file.format() == Format::circle) std::swap(own, other);
  const schema::Metadata* entry = own != nullptr ? own : other;
  if (entry == nullptr) return std::nullopt;

  StoredPlan plan = {std::string(string_of(entry->name()))};
  if (const auto bytes = file.buffer(entry->buffer())) plan.contents = {file.bytes().owner, *bytes};
  for (const schema::Subgraph* subgraph : *file.model().subgraphs()) {
    plan.file_tensors += length_of(subgraph->tensors());
  }
  return plan;
}

}  // namespace plumb::formats
