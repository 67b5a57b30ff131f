#include "formats/tflite/kept_metadata.h"

#include "core/error.h"
#include "formats/plans/keyed_table.h"
#include "formats/plans/stored_plan.h"

namespace plumb::formats {
namespace {

// For each operator, the nodes of the original network that it came from.
constexpr std::string_view kOneOriginTable = "ONE_op_table";

// Pairs of operators, by number, that must keep their order for the sake of a side effect. Without
// them, TFLite keeps the order of all operators that use a variable, and so does Plumb.
constexpr std::string_view kControlDependencies = "model_control_dependencies";

std::vector<std::byte> renumbered_origins(const KeyedTable& origins, const Graph& graph) {
  KeyedTable renumbered;
  for (std::uint32_t index = 0; index < graph.nodes.size(); ++index) {
    if (graph.nodes[index].file_subgraph != 0) continue;
    const auto entry = origins.find(static_cast<std::uint32_t>(graph.nodes[index].file_index));
    if (entry != origins.end()) renumbered[index] = entry->second;
  }
  return encode_keyed_table(renumbered);
}

}  // namespace

Result<std::vector<MetadataEntry>> kept_metadata(const VerifiedFile& file, const Graph& graph) {
  std::vector<MetadataEntry> kept;
  const schema::Metadata* origin_table = file.find_metadata(kOneOriginTable);
  for (const schema::Metadata* entry : tables_of(file.model().metadata())) {
    const std::string_view name = string_of(entry->name());
    if (name == kOnePlanTable || name == kMicroPlanTable || name == kControlDependencies) continue;
    PLUMB_TRY_VALUE(bytes, file.buffer(entry->buffer()));
    kept.push_back({std::string(name), {bytes.begin(), bytes.end()}});
    if (entry != origin_table) continue;
    if (const auto origins = decode_keyed_table(bytes)) {
      kept.back().bytes = renumbered_origins(*origins, graph);
    }
  }
  return kept;
}

}  // namespace plumb::formats
