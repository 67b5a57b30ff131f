#include "formats/tflite/reader.h"

#include <string>
#include <utility>

#include <algorithm>
#include <iterator>
#include <map>
#include <vector>
#include "core/error.h"
#include "formats/tflite/find_plan.h"
#include "formats/tflite/graph_reader.h"
#include "formats/tflite/limits.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {
namespace {

// What leaves nothing in the file to be read as an ordinary graph.
Status check_dialect(const VerifiedFile& file) {
  const schema::Model& model = file.model();
  if (file.format() == Format::tflite && model.version() != 3) {
    return unsupported("the model has schema version ", model.version(), ", not 3");
  }
  if (length_of(model.external_buffers()) != 0) {
    return unsupported("the model keeps its weights in external files");
  }
  if (file.find_metadata("COMPRESSION_METADATA") != nullptr) {
    return unsupported("the model has weights compressed for tflite-micro");
  }
  return {};
}

Result<std::vector<EndName>> read_ends(const char* role,
                                       const std::vector<const schema::NamedTensor*>& stored,
                                       const std::vector<TensorId>& ids) {
  std::multimap<std::uint32_t, std::size_t> positions;
  for (std::size_t k = 0; k < ids.size(); ++k) positions.emplace(ids[k], k);
  std::vector<EndName> ends;
  for (const schema::NamedTensor* end : stored) {
    const auto found = positions.lower_bound(end->tensor());
    if (found == positions.end() || found->first != end->tensor()) {
      return invalid("a signature names tensor ", end->tensor(), ", which is not an ", role);
    }
    ends.push_back({std::string(string_of(end->name())), found->second});
    // A graph that lists a tensor twice has a position for each of its names.
    const auto next = std::next(found);
    if (next != positions.end() && next->first == found->first) positions.erase(found);
  }
  return ends;
}

// Gives a signature that has its graph the key and the names of `stored`. It changes nothing if it
// fails.
Status read_names(const schema::Signature& stored, Signature& signature) {
  const Graph& graph = signature.graph;
  PLUMB_TRY_VALUE(inputs, read_ends("input", tables_of(stored.inputs()), graph.inputs));
  PLUMB_TRY_VALUE(outputs, read_ends("output", tables_of(stored.outputs()), graph.outputs));
  signature.key = string_of(stored.key());
  signature.input_names = std::move(inputs);
  signature.output_names = std::move(outputs);
  return {};
}

// A graph that gives nothing is worth running only for what it does to the variables.
Result<Graph> read_signature_graph(GraphReader& reader, std::uint32_t index) {
  PLUMB_TRY_VALUE(graph, reader.read(index));
  const auto may_assign = [](const Node& node) {
    return node.op == Op::assign_variable || !node.bodies.empty();
  };
  if (graph.outputs.empty() && std::ranges::none_of(graph.nodes, may_assign)) {
    return invalid("the model has no outputs");
  }
  return std::move(graph);
}

Signature read_other_signature(GraphReader& reader, const schema::Signature& stored) {
  Signature signature;
  Result<Graph> graph = read_signature_graph(reader, stored.subgraph());
  if (graph) signature.graph = std::move(*graph);
  const Status status = graph ? read_names(stored, signature) : graph.error();
  if (status) return signature;
  Signature refused = {.key = std::string(string_of(stored.key())), .refusal = status.error()};
  refused.graph.file_subgraph = static_cast<std::int32_t>(stored.subgraph());
  return refused;
}

}  // namespace

Result<ModelFile, LoadError> read_model(const SharedBytes& file, std::uint32_t subgraph) {
  PLUMB_TRY_VALUE(verified, VerifiedFile::open(file));
  PLUMB_TRY(check_dialect(verified));
  const std::vector<const schema::Signature*> listed = tables_of(verified.model().signatures());
  if (listed.size() > kMaxSignatures) {
    return LoadError(
        unsupported("the model has ", listed.size(), " signatures; the limit is ", kMaxSignatures));
  }
  GraphReader reader(verified);
  PLUMB_TRY_VALUE(graph, read_signature_graph(reader, subgraph));

  ModelFile model = {.plan = subgraph == 0 ? find_plan(verified) : std::nullopt};
  std::vector<Signature>& signatures = model.module.signatures;
  signatures.emplace_back().graph = std::move(graph);
  bool is_first_named = false;
  for (const schema::Signature* stored : listed) {
    if (!is_first_named && stored->subgraph() == subgraph && read_names(*stored, signatures[0])) {
      is_first_named = true;
    } else {
      signatures.push_back(read_other_signature(reader, *stored));
    }
  }
  number_variables(model.module);
  return model;
}

}  // namespace plumb::formats
