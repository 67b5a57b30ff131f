#include "formats/tflite/writer.h"

#include <algorithm>
#include <map>
#include <utility>

#include <string>
#include <tuple>
#include "core/error.h"
#include "formats/tflite/attachments.h"
#include "formats/tflite/buffer_pool.h"
#include "formats/tflite/codecs.h"
#include "formats/tflite/codes.h"
#include "formats/tflite/encodings.h"
#include "formats/tflite/kept_metadata.h"
#include "formats/tflite/source_file.h"
#include "formats/tflite/unknown_fields.h"

namespace plumb::formats {
namespace {

using flatbuffers::Offset;

template <class T>
using VectorOffset = Offset<flatbuffers::Vector<T>>;

// Operands of one call are built in named steps, since their order decides the file's bytes.
class ModelWriter {
 public:
  ModelWriter(const Graph& graph, const WriteOptions& options, const SourceFile& source)
      : graph_(graph),
        options_(options),
        source_(source),
        indices_(graph.tensors.size(), kAbsent) {}

  Result<std::vector<std::byte>> write(const std::vector<MetadataEntry>& entries) {
    const VerifiedFile* file = source_.file();
    PLUMB_TRY_VALUE(subgraph, write_subgraph());
    const auto subgraphs = builder_.CreateVector(&subgraph, 1);
    const auto codes = builder_.CreateVector(codes_);
    const auto description = copy(file == nullptr ? nullptr : file->model().description());
    const auto signatures = write_signatures();
    const auto metadata = write_metadata(entries);
    PLUMB_TRY_VALUE(unnamed_metadata, write_unnamed_metadata());
    PLUMB_TRY_VALUE(buffers, buffers_.write(builder_));
    const std::uint32_t version = options_.format == Format::tflite ? 3 : 0;
    builder_.Finish(schema::CreateModel(builder_, version, codes, subgraphs, description, buffers,
                                        unnamed_metadata, metadata, signatures),
                    identifier_of(options_.format));
    const auto* bytes = reinterpret_cast<const std::byte*>(builder_.GetBufferPointer());
    return std::vector(bytes, bytes + builder_.GetSize());
  }

 private:
  Offset<flatbuffers::String> copy(const flatbuffers::String* string) {
    return builder_.CreateString(string);
  }

  template <class T>
  VectorOffset<T> write_unless_empty(std::span<const T> values) {
    return values.empty() ? 0 : builder_.CreateVector(values.data(), values.size());
  }

  VectorOffset<std::int32_t> write_ids(std::vector<TensorId> ids) {
    for (TensorId& id : ids) id = id == kAbsent ? kAbsent : indices_[id];
    return builder_.CreateVector(ids);
  }

  Result<Offset<schema::Subgraph>> write_subgraph() {
    std::vector<Offset<schema::Tensor>> tensors;
    for (const TensorId id : written_tensors(graph_)) {
      if (id == kAbsent) continue;
      indices_[id] = static_cast<std::int32_t>(tensors.size());
      const Tensor& tensor = graph_.tensors[id];
      const std::vector<Tensor> lists = block_tensors(tensor);
      PLUMB_TRY_VALUE(blocks, write_blocks(tensor, indices_[id] + 1, lists.size()));
      tensors.push_back(write_tensor(tensor, source_.tensor(id), blocks));
      for (const Tensor& list : lists) tensors.push_back(write_tensor(list, nullptr));
    }
    std::vector<Offset<schema::Operator>> operators;
    for (const Node& node : graph_.nodes) {
      PLUMB_TRY_VALUE(written, write_operator(node));
      operators.push_back(written);
    }
    const auto tensor_list = builder_.CreateVector(tensors);
    const auto inputs = write_ids(graph_.inputs);
    const auto outputs = write_ids(graph_.outputs);
    const auto operator_list = builder_.CreateVector(operators);
    const auto name = copy(source_.file() == nullptr ? nullptr : source_.file()->subgraph().name());
    const std::int32_t debug_index = source_.file() == nullptr ? -1 : source_.file()->debug_index();
    schema::SubgraphBuilder subgraph(builder_);
    subgraph.add_tensors(tensor_list);
    subgraph.add_inputs(inputs);
    subgraph.add_outputs(outputs);
    subgraph.add_operators(operator_list);
    subgraph.add_name(name);
    if (options_.format == Format::circle) {
      subgraph.add_circle_debug_index(debug_index);
    } else {
      builder_.AddElement(schema::Subgraph::VT_CIRCLE_CHANNELS_FIRST, debug_index, -1);
    }
    return subgraph.Finish();
  }

  // The scales are tensor `first` of the file, and any zero points the next.
  Result<Offset<schema::Blocks>> write_blocks(const Tensor& tensor, std::int32_t first,
                                              std::size_t lists) {
    const bool is_tflite = options_.format == Format::tflite;
    if (tensor.quant.block_size != 0 && (lists != 0) != is_tflite) {
      return unsupported("a ", is_tflite ? ".tflite" : ".circle",
                         " file cannot hold the blocks in which the tensor '",
                         printable(tensor.name), "' is quantized");
    }
    if (lists == 0) return Offset<schema::Blocks>();
    return schema::CreateBlocks(builder_, first, lists > 1 ? first + 1 : kAbsent,
                                tensor.quant.block_size);
  }

  Offset<schema::Tensor> write_tensor(const Tensor& tensor, const schema::Tensor* stored,
                                      Offset<schema::Blocks> blocks = {}) {
    const auto shape = builder_.CreateVector(tensor.shape.begin(), tensor.shape.rank());
    const auto name = builder_.CreateString(tensor.name);
    const auto quantization =
        blocks.IsNull() ? write_quantization(tensor, stored)
                        : schema::CreateQuantization(builder_, 0, 0, 0, 0, schema::Scheme::blocks,
                                                     blocks.Union());
    const bool keeps_signature = stored != nullptr && options_.keep_open_dimensions &&
                                 !tensor.is_constant() &&
                                 std::ranges::equal(values_of(stored->shape()), tensor.shape);
    const auto signature =
        write_unless_empty(values_of(keeps_signature ? stored->shape_signature() : nullptr));
    return schema::CreateTensor(builder_, shape,
                                encode_tensor_type(tensor, options_.format == Format::circle),
                                buffers_.add_owned(encoded_value(tensor)), name, quantization,
                                /*is_variable=*/false, /*sparsity=*/0, signature,
                                /*has_rank=*/true);
  }

  Offset<schema::Quantization> write_quantization(const Tensor& tensor,
                                                  const schema::Tensor* stored) {
    // A constant's recorded range is lost if a pass made its values.
    const bool keeps_range =
        stored != nullptr && stored->quantization() != nullptr &&
        (!tensor.is_constant() || tensor.data.owner == source_.file()->bytes().owner);
    const auto min =
        write_unless_empty(values_of(keeps_range ? stored->quantization()->min() : nullptr));
    const auto max =
        write_unless_empty(values_of(keeps_range ? stored->quantization()->max() : nullptr));
    const TensorQuantization& quant = tensor.quant;
    if (quant.scales.empty() || quant.block_size != 0) {
      return min.IsNull() && max.IsNull() ? 0 : schema::CreateQuantization(builder_, min, max);
    }
    const auto scales = builder_.CreateVector(quant.scales);
    const auto zero_points = builder_.CreateVector(
        std::vector<std::int64_t>(quant.zero_points.begin(), quant.zero_points.end()));
    return schema::CreateQuantization(builder_, min, max, scales, zero_points, schema::Scheme::NONE,
                                      /*scheme=*/0, written_axis(tensor, stored));
  }

  Result<Offset<schema::Operator>> write_operator(const Node& node) {
    const Codec* const codec = find_codec(node.op);
    if (codec == nullptr) return unsupported("a file cannot hold ", name_of(node.op));
    PLUMB_TRY_VALUE(options, codec->write(builder_, graph_, node));
    if (node.activation != Activation::none() && !options.holds_activation) {
      return unsupported("a file cannot hold the activation of this ", name_of(node.op));
    }
    const std::uint32_t code =
        code_index(*codec, node, std::max(source_.version(node), options.min_version));
    const auto inputs = write_ids(node.inputs);
    const auto outputs = write_ids(node.outputs);
    PLUMB_TRY_VALUE(custom_options, write_custom_options(node, options.custom));
    schema::OperatorBuilder written(builder_);
    written.add_code_index(code);
    written.add_inputs(inputs);
    written.add_outputs(outputs);
    written.add_options(options.table);
    written.add_custom_options(custom_options);
    written.add_options_type(codec->tag);
    if (const schema::Operator* stored = source_.operation(node)) {
      written.add_custom_options_format(stored->custom_options_format());
      written.add_debug_index(stored->debug_index());
    }
    return written.Finish();
  }

  // No pass changes custom options. The source's own bytes also keep what Plumb does not read.
  Result<VectorOffset<std::uint8_t>> write_custom_options(const Node& node,
                                                          std::span<const std::uint8_t> encoded) {
    if (source_.has_same_operator(node)) {
      PLUMB_TRY_VALUE(bytes, source_.file()->custom_options(*source_.operation(node)));
      return write_unless_empty<std::uint8_t>(
          {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
    }
    return write_unless_empty(encoded);
  }

  std::uint32_t code_index(const Codec& codec, const Node& node, std::int32_t version) {
    const std::string name = node.op == Op::custom ? node.custom->name : name_of(node.op);
    const bool is_custom = codec.code == schema::Builtin::CUSTOM;
    const auto [entry, is_new] =
        code_indices_.try_emplace({is_custom, name, version}, codes_.size());
    if (is_new) {
      const auto narrow = std::min(codec.code, schema::Builtin::PLACEHOLDER_FOR_GREATER_OP_CODES);
      codes_.push_back(schema::CreateOperatorCodeDirect(builder_, static_cast<std::int8_t>(narrow),
                                                        is_custom ? name.c_str() : nullptr, version,
                                                        codec.code));
    }
    return entry->second;
  }

  VectorOffset<Offset<schema::NamedTensor>> write_named_tensors(
      const std::vector<const schema::NamedTensor*>& stored) {
    std::vector<Offset<schema::NamedTensor>> written;
    for (const schema::NamedTensor* named : stored) {
      if (named->tensor() >= indices_.size() || indices_[named->tensor()] == kAbsent) continue;
      written.push_back(
          schema::CreateNamedTensor(builder_, copy(named->name()), indices_[named->tensor()]));
    }
    return builder_.CreateVector(written);
  }

  VectorOffset<Offset<schema::Signature>> write_signatures() {
    if (source_.file() == nullptr) return 0;
    std::vector<Offset<schema::Signature>> written;
    for (const schema::Signature* signature : tables_of(source_.file()->model().signatures())) {
      const auto inputs = write_named_tensors(tables_of(signature->inputs()));
      const auto outputs = write_named_tensors(tables_of(signature->outputs()));
      const auto key = copy(signature->key());
      const auto tag = copy(signature->tag());
      written.push_back(schema::CreateSignature(builder_, inputs, outputs, key, tag));
    }
    return builder_.CreateVector(written);
  }

  VectorOffset<Offset<schema::Metadata>> write_metadata(const std::vector<MetadataEntry>& entries) {
    std::vector<Offset<schema::Metadata>> written;
    written.reserve(entries.size());
    for (const MetadataEntry& entry : entries) {
      written.push_back(schema::CreateMetadata(builder_, builder_.CreateString(entry.name),
                                               buffers_.add(entry.bytes)));
    }
    return builder_.CreateVector(written);
  }

  // The older form of metadata, a bare list of buffers.
  Result<VectorOffset<std::int32_t>> write_unnamed_metadata() {
    std::vector<std::int32_t> written;
    const VerifiedFile* file = source_.file();
    for (const auto index :
         values_of(file == nullptr ? nullptr : file->model().metadata_buffers())) {
      PLUMB_TRY_VALUE(bytes, file->buffer(index));
      written.push_back(static_cast<std::int32_t>(buffers_.add(bytes)));
    }
    return write_unless_empty<std::int32_t>(written);
  }

  const Graph& graph_;
  const WriteOptions& options_;
  const SourceFile& source_;
  flatbuffers::FlatBufferBuilder builder_;
  BufferPool buffers_;
  std::vector<std::int32_t> indices_;  // In the file, by TensorId.
  std::vector<Offset<schema::OperatorCode>> codes_;
  // By whether the operator is custom, its name and its version.
  std::map<std::tuple<bool, std::string, std::int32_t>, std::uint32_t> code_indices_;
};

}  // namespace

std::vector<TensorId> written_tensors(const Graph& graph) {
  std::vector<TensorId> ids = graph.inputs;
  ids.insert(ids.end(), graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : graph.nodes) {
    ids.insert(ids.end(), node.inputs.begin(), node.inputs.end());
    ids.insert(ids.end(), node.outputs.begin(), node.outputs.end());
  }
  std::erase(ids, kAbsent);
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<TensorId> written;
  for (const TensorId id : ids) {
    written.push_back(id);
    written.resize(written.size() + block_tensors(graph.tensors[id]).size(), kAbsent);
  }
  return written;
}

Result<std::vector<std::byte>> write_model(const Graph& graph, const WriteOptions& options) {
  PLUMB_TRY_VALUE(source, SourceFile::open(options.source));
  std::vector<MetadataEntry> metadata;
  if (const VerifiedFile* file = source.file()) {
    if (const std::uint32_t graphs = file->model().subgraphs()->size(); graphs > 1) {
      return unsupported("the model has ", graphs, " graphs, and Plumb can write only one");
    }
    PLUMB_TRY(check_nothing_is_lost(*file));
    PLUMB_TRY_VALUE(kept, kept_metadata(*file, graph));
    metadata = std::move(kept);
  }
  metadata.insert(metadata.end(), options.metadata.begin(), options.metadata.end());
  PLUMB_TRY_VALUE(bytes, ModelWriter(graph, options, source).write(metadata));
  copy_attachments(options.source.bytes, bytes);
  return std::move(bytes);
}

}  // namespace plumb::formats
