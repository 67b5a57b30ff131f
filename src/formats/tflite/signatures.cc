#include "formats/tflite/signatures.h"

#include <map>
#include <string>
#include <utility>

#include "core/error.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {
namespace {

Result<std::vector<EndName>> read_ends(const char* role,
                                       const std::vector<const schema::NamedTensor*>& stored,
                                       const std::vector<TensorId>& ids) {
  std::map<std::uint32_t, std::size_t> positions;
  for (std::size_t k = 0; k < ids.size(); ++k) positions.try_emplace(ids[k], k);
  std::vector<EndName> ends;
  for (const schema::NamedTensor* end : stored) {
    const auto found = positions.find(end->tensor());
    if (found == positions.end()) {
      return invalid("a signature names tensor ", end->tensor(), ", which is not an ", role);
    }
    ends.push_back({std::string(string_of(end->name())), found->second});
  }
  return ends;
}

}  // namespace

Status read_names(const schema::Signature& stored, Signature& signature) {
  const Graph& graph = signature.graph;
  PLUMB_TRY_VALUE(inputs, read_ends("input", tables_of(stored.inputs()), graph.inputs));
  PLUMB_TRY_VALUE(outputs, read_ends("output", tables_of(stored.outputs()), graph.outputs));
  signature.key = string_of(stored.key());
  signature.input_names = std::move(inputs);
  signature.output_names = std::move(outputs);
  return {};
}

Result<std::vector<std::vector<std::int32_t>>> read_open_shapes(const SharedBytes& file,
                                                                std::uint32_t subgraph) {
  PLUMB_TRY_VALUE(verified, VerifiedFile::open(file));
  PLUMB_TRY_VALUE(stored, verified.find_subgraph(subgraph));
  std::vector<std::vector<std::int32_t>> shapes;
  for (const schema::Tensor* tensor : tables_of(stored->tensors())) {
    const std::span<const std::int32_t> dims = values_of(tensor->shape_signature());
    shapes.emplace_back(dims.begin(), dims.end());
  }
  return shapes;
}

}  // namespace plumb::formats
