#include "formats/tflite/writer.h"

#include <map>
#include <set>
#include <utility>

#include "core/error.h"
#include "formats/tflite/attachments.h"
#include "formats/tflite/kept_metadata.h"
#include "formats/tflite/subgraph_writer.h"
#include "formats/tflite/unknown_fields.h"

namespace plumb::formats {
namespace {

// The graphs of a module in the order of the new file, and where each ends up.
class SubgraphList {
 public:
  explicit SubgraphList(const Module& module) {
    for (const Signature& signature : module.signatures) add_once(signature.graph, signatures_);
    // The list grows while it is walked.
    for (std::size_t next = 0; next < graphs_.size();) {
      for (const Node& node : graphs_[next++]->nodes) add_bodies(node);
    }
  }

  [[nodiscard]] const std::vector<const Graph*>& graphs() const { return graphs_; }
  [[nodiscard]] const std::map<const Graph*, std::int32_t>& indices() const { return indices_; }

 private:
  using Originals = std::map<std::int32_t, std::int32_t>;  // New indices, by Graph::file_subgraph.

  void add(const Graph& graph) {
    indices_[&graph] = static_cast<std::int32_t>(graphs_.size());
    graphs_.push_back(&graph);
  }

  void add_once(const Graph& graph, Originals& known) {
    const auto [entry, is_new] = known.try_emplace(graph.file_subgraph, graphs_.size());
    if (is_new) add(graph);
    indices_[&graph] = entry->second;
  }

  // A runtime tells by the subgraph whether an initializer has run, so copies must be one again.
  // Those of other bodies may have come to differ.
  void add_bodies(const Node& node) {
    for (const Graph& body : node.bodies) {
      node.op == Op::call_once ? add_once(body, initializers_) : add(body);
    }
  }

  std::vector<const Graph*> graphs_;
  std::map<const Graph*, std::int32_t> indices_;
  Originals signatures_;
  Originals initializers_;
};

// In a file, each variable tensor is a variable of its own.
Status check_variable_tensors(std::span<const Graph* const> graphs) {
  std::set<VariableId> seen;
  for (const Graph* const graph : graphs) {
    for (const TensorId id : written_tensors(*graph)) {
      if (id == kAbsent || !graph->tensors[id].is_variable) continue;
      if (seen.insert(graph->tensors[id].variable).second) continue;
      return unsupported("the variable tensor '", printable(graph->tensors[id].name),
                         "' is in a subgraph that runs in several places, which would no longer "
                         "share it");
    }
  }
  return {};
}

// Operands of one call are built in named steps, since their order decides the file's bytes.
class ModelWriter {
  template <class T>
  using Offset = flatbuffers::Offset<T>;
  template <class T>
  using VectorOffset = Offset<flatbuffers::Vector<T>>;

 public:
  ModelWriter(const Module& module, const WriteOptions& options, const SourceFile& source)
      : module_(module), list_(module), file_{options, source, list_.indices()} {}

  Result<std::vector<std::byte>> write(const std::vector<MetadataEntry>& entries) {
    PLUMB_TRY(check_variable_tensors(list_.graphs()));
    std::vector<Offset<schema::Subgraph>> written;
    for (const Graph* const graph : list_.graphs()) {
      PLUMB_TRY_VALUE(subgraph, write_subgraph(*graph, file_));
      written.push_back(subgraph);
    }
    const VerifiedFile* source = file_.source.file();
    const auto subgraphs = builder_.CreateVector(written);
    const auto codes = builder_.CreateVector(file_.codes);
    const auto description =
        builder_.CreateString(source == nullptr ? nullptr : source->model().description());
    const auto signatures = write_signatures();
    const auto metadata = write_metadata(entries);
    PLUMB_TRY_VALUE(unnamed_metadata, write_unnamed_metadata());
    PLUMB_TRY_VALUE(buffers, file_.buffers.write(builder_));
    const Format format = file_.options.format;
    builder_.Finish(
        schema::CreateModel(builder_, format == Format::tflite ? 3 : 0, codes, subgraphs,
                            description, buffers, unnamed_metadata, metadata, signatures),
        identifier_of(format));
    const auto* bytes = reinterpret_cast<const std::byte*>(builder_.GetBufferPointer());
    return std::vector(bytes, bytes + builder_.GetSize());
  }

 private:
  VectorOffset<Offset<schema::NamedTensor>> write_names(const std::vector<EndName>& names,
                                                        const std::vector<TensorId>& ids,
                                                        const std::vector<std::int32_t>& indices) {
    std::vector<Offset<schema::NamedTensor>> written;
    written.reserve(names.size());
    for (const EndName& end : names) {
      written.push_back(schema::CreateNamedTensor(builder_, builder_.CreateString(end.name),
                                                  indices[ids[end.position]]));
    }
    return builder_.CreateVector(written);
  }

  VectorOffset<Offset<schema::Signature>> write_signatures() {
    std::vector<Offset<schema::Signature>> written;
    for (const Signature& signature : module_.signatures) {
      const bool is_unlisted = &signature == module_.signatures.data() && signature.key.empty() &&
                               signature.input_names.empty() && signature.output_names.empty();
      if (is_unlisted) continue;
      const std::int32_t index = list_.indices().at(&signature.graph);
      const Graph& graph = *list_.graphs()[index];
      const std::vector<std::int32_t> indices = written_indices(graph);
      const auto inputs = write_names(signature.input_names, graph.inputs, indices);
      const auto outputs = write_names(signature.output_names, graph.outputs, indices);
      const auto key = builder_.CreateString(signature.key);
      const auto tag = builder_.CreateString(file_.source.signature_tag(signature.key));
      written.push_back(schema::CreateSignature(builder_, inputs, outputs, key, tag, index));
    }
    return builder_.CreateVector(written);
  }

  VectorOffset<Offset<schema::Metadata>> write_metadata(const std::vector<MetadataEntry>& entries) {
    std::vector<Offset<schema::Metadata>> written;
    written.reserve(entries.size());
    for (const MetadataEntry& entry : entries) {
      written.push_back(schema::CreateMetadata(builder_, builder_.CreateString(entry.name),
                                               file_.buffers.add(entry.bytes)));
    }
    return builder_.CreateVector(written);
  }

  // The older form of metadata, a bare list of buffers.
  Result<VectorOffset<std::int32_t>> write_unnamed_metadata() {
    std::vector<std::int32_t> written;
    const VerifiedFile* file = file_.source.file();
    for (const auto index :
         values_of(file == nullptr ? nullptr : file->model().metadata_buffers())) {
      PLUMB_TRY_VALUE(bytes, file->buffer(index));
      written.push_back(static_cast<std::int32_t>(file_.buffers.add(bytes)));
    }
    return file_.write_unless_empty<std::int32_t>(written);
  }

  const Module& module_;
  SubgraphList list_;
  FileInProgress file_;
  flatbuffers::FlatBufferBuilder& builder_ = file_.builder;
};

}  // namespace

std::vector<const Graph*> written_graphs(const Module& module) {
  return SubgraphList(module).graphs();
}

Result<std::vector<std::byte>> write_model(const Module& module, const WriteOptions& options) {
  PLUMB_TRY_VALUE(source, SourceFile::open(options.source));
  std::vector<MetadataEntry> metadata;
  if (const VerifiedFile* file = source.file()) {
    PLUMB_TRY(check_nothing_is_lost(*file));
    PLUMB_TRY_VALUE(kept, kept_metadata(*file, module.signatures[0].graph));
    metadata = std::move(kept);
  }
  metadata.insert(metadata.end(), options.metadata.begin(), options.metadata.end());
  PLUMB_TRY_VALUE(bytes, ModelWriter(module, options, source).write(metadata));
  copy_attachments(options.source.bytes, bytes);
  return std::move(bytes);
}

}  // namespace plumb::formats
