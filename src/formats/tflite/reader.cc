#include "formats/tflite/reader.h"

#include <string>
#include <utility>

#include "core/error.h"
#include "formats/tflite/codecs.h"
#include "formats/tflite/codes.h"
#include "formats/tflite/dataflow.h"
#include "formats/tflite/find_plan.h"
#include "formats/tflite/limits.h"
#include "formats/tflite/read_tensor.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {
namespace {

// What leaves nothing in the file to be read as an ordinary graph.
Status check_dialect(const VerifiedFile& file) {
  const schema::Model& model = file.model();
  if (file.format() == Format::tflite && model.version() != 3) {
    return unsupported("the model has schema version ", model.version(), ", not 3");
  }
  if (file.format() == Format::circle && file.subgraph().circle_channels_first() != 0) {
    return unsupported("the model is channels-first; Plumb reads only channels-last models");
  }
  if (length_of(model.external_buffers()) != 0) {
    return unsupported("the model keeps its weights in external files");
  }
  if (file.find_metadata("COMPRESSION_METADATA") != nullptr) {
    return unsupported("the model has weights compressed for tflite-micro");
  }
  return {};
}

// Such an operator stands for a whole network, in an accelerator's own instructions.
Status check_not_precompiled(std::string_view custom_name) {
  constexpr const char* kAdvice = "; use the model that its compiler was given";
  if (custom_name == "edgetpu-custom-op") {
    return unsupported("the model is compiled for an Edge TPU", kAdvice);
  }
  if (custom_name == "ethos-u") return unsupported("the model is compiled for an Ethos-U", kAdvice);
  return {};
}

std::string foreign_name(schema::Builtin builtin, std::string_view custom_name) {
  constexpr std::size_t kLongestName = 100;
  if (builtin == schema::Builtin::CUSTOM) {
    return "custom " + std::string(custom_name.substr(0, kLongestName));
  }
  const std::string name = schema::EnumNameBuiltin(builtin);
  return name.empty() ? "builtin " + std::to_string(static_cast<int>(builtin)) : name;
}

std::vector<TensorId> read_ids(const flatbuffers::Vector<std::int32_t>* stored) {
  const std::span<const TensorId> ids = values_of(stored);
  return {ids.begin(), ids.end()};
}

Result<Node> read_node(const VerifiedFile& file, const schema::Operator& stored) {
  const auto* codes = file.model().operator_codes();
  if (stored.code_index() >= length_of(codes)) {
    return invalid("there is no operator code ", stored.code_index(), " among the file's ",
                   length_of(codes));
  }
  const schema::OperatorCode& code = *codes->Get(stored.code_index());
  const schema::Builtin builtin = builtin_of(code, file.format());
  const std::string_view custom_name = string_of(code.custom_name());
  PLUMB_TRY(check_not_precompiled(custom_name));

  Node node = {.inputs = read_ids(stored.inputs()), .outputs = read_ids(stored.outputs())};
  const Codec* const codec = find_codec(builtin, custom_name);
  if (codec == nullptr) {
    node.foreign_name = foreign_name(builtin, custom_name);
    return node;
  }
  node.op = codec->op;
  const bool has_own_table = stored.options_type() == codec->tag;
  PLUMB_TRY_VALUE(custom, file.custom_options(stored));
  PLUMB_TRY(codec->read({has_own_table ? stored.options() : nullptr, custom}, node));
  if (stored.second_options_tag() != 0 || (!has_own_table && file.stores_options(stored))) {
    node.unsupported = "has options that Plumb does not know for this operator";
  }
  return node;
}

Error located(const char* kind, std::uint32_t index, const Error& error) {
  return make_error(error.code(), kind, " ", index, ": ", error.message());
}

Result<Graph> read_graph(const VerifiedFile& file) {
  const schema::Subgraph& subgraph = file.subgraph();
  if (length_of(subgraph.outputs()) > kMaxTensors) {
    return unsupported("the model has more than ", kMaxTensors, " outputs");
  }
  Graph graph;
  graph.inputs = read_ids(subgraph.inputs());
  graph.outputs = read_ids(subgraph.outputs());
  for (std::uint32_t index = 0; index < length_of(subgraph.operators()); ++index) {
    Result<Node> node = read_node(file, *subgraph.operators()->Get(index));
    if (!node) return located("operator", index, node.error());
    node->file_index = static_cast<std::int32_t>(index);
    graph.nodes.push_back(std::move(*node));
  }
  for (std::uint32_t index = 0; index < length_of(subgraph.tensors()); ++index) {
    Result<Tensor> tensor = read_tensor(file, *subgraph.tensors()->Get(index));
    if (!tensor) return located("tensor", index, tensor.error());
    graph.add(std::move(*tensor));
  }
  PLUMB_TRY(settle_dataflow(graph));
  return graph;
}

}  // namespace

Result<ModelFile, LoadError> read_model(const SharedBytes& file, std::uint32_t subgraph) {
  PLUMB_TRY_VALUE(verified, VerifiedFile::open(file, subgraph));
  PLUMB_TRY(check_dialect(verified));
  PLUMB_TRY_VALUE(graph, read_graph(verified));
  return ModelFile{std::move(graph), subgraph == 0 ? find_plan(verified) : std::nullopt};
}

}  // namespace plumb::formats
