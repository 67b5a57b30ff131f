#include "formats/tflite/metadata.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "formats/tflite/metadata_generated.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {
namespace {

constexpr std::string_view kMetadataEntry = "TFLITE_METADATA";
// Real models have a few tables for each input and output.
constexpr flatbuffers::uoffset_t kMaxMetadataTables = 100'000;

Error oversized_metadata() {
  return unsupported("the model's metadata is larger than the limit of ", kMaxMetadataBytes,
                     " bytes");
}

Status check_normalization(const Normalization& normalization) {
  const auto are_numbers = [](const std::vector<float>& values) {
    return !values.empty() && std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
  };
  if (are_numbers(normalization.mean) && are_numbers(normalization.deviation) &&
      std::ranges::count(normalization.deviation, 0.0F) == 0) {
    return {};
  }
  return invalid(
      "the model's metadata is damaged: a normalization lacks a finite mean, or a finite "
      "deviation other than 0");
}

// Copies verified tables into plain data. Tables may share a string or a vector, so a small entry
// could stand for any amount of them, and the copying stops at the limit.
class MetadataCopier {
 public:
  Result<ModelMetadata> copy_model(const metadata_schema::Model& stored) {
    ModelMetadata model = {copy(stored.name()), copy(stored.description()), copy(stored.version()),
                           copy(stored.author()), copy(stored.licence())};
    if (length_of(stored.subgraphs()) != 0) {
      const metadata_schema::Subgraph& subgraph = *stored.subgraphs()->Get(0);
      for (const auto* input : tables_of(subgraph.inputs()))
        model.inputs.push_back(copy_tensor(*input));
      for (const auto* output : tables_of(subgraph.outputs()))
        model.outputs.push_back(copy_tensor(*output));
    }
    if (copied_bytes_ > kMaxMetadataBytes) return oversized_metadata();
    for (const auto* tensors : {&model.inputs, &model.outputs}) {
      for (const TensorMetadata& tensor : *tensors) {
        if (tensor.normalization) PLUMB_TRY(check_normalization(*tensor.normalization));
      }
    }
    return model;
  }

 private:
  bool has_room_for(std::uint64_t bytes) { return (copied_bytes_ += bytes) <= kMaxMetadataBytes; }

  std::string copy(const flatbuffers::String* stored) {
    return std::string(has_room_for(string_of(stored).size()) ? string_of(stored) : "");
  }

  template <class T>
  std::vector<T> copy(const flatbuffers::Vector<T>* stored) {
    const std::span<const T> values = values_of(stored);
    if (!has_room_for(values.size_bytes())) return {};
    return {values.begin(), values.end()};
  }

  void copy_content(const metadata_schema::Content& stored, TensorMetadata& tensor) {
    if (stored.properties_as_features() != nullptr) tensor.content = TensorContent::features;
    if (stored.properties_as_image() != nullptr) tensor.content = TensorContent::image;
    if (const auto* boxes = stored.properties_as_boxes()) {
      tensor.content = TensorContent::boxes;
      tensor.boxes = {static_cast<BoxForm>(boxes->form()), copy(boxes->order()),
                      boxes->coordinates() == 1};
    }
    if (const auto* audio = stored.properties_as_audio()) {
      tensor.content = TensorContent::audio;
      tensor.sample_rate = audio->sample_rate();
      tensor.audio_channels = audio->channels();
    }
  }

  TensorMetadata copy_tensor(const metadata_schema::Tensor& stored) {
    TensorMetadata tensor = {copy(stored.name()), copy(stored.description())};
    if (stored.content() != nullptr) copy_content(*stored.content(), tensor);
    for (const auto* step : tables_of(stored.steps())) {
      if (const auto* options = step->options_as_normalization()) {
        tensor.normalization = Normalization{copy(options->mean()), copy(options->deviation())};
      }
      if (const auto* options = step->options_as_threshold())
        tensor.min_score = options->min_score();
    }
    for (const auto* file : tables_of(stored.files())) {
      tensor.files.push_back(
          {copy(file->name()), static_cast<PackedFileRole>(file->role()), copy(file->locale())});
    }
    return tensor;
  }

  std::uint64_t copied_bytes_ = 0;
};

// Metadata belongs to tensors by position, so it must describe all of them or none.
Status fit_to_graph(std::vector<TensorMetadata>& described, std::size_t count, const char* role) {
  if (!described.empty() && described.size() != count) {
    return invalid("the model's metadata describes ", described.size(), " ", role,
                   ", but the model has ", count);
  }
  described.resize(count);
  return {};
}

}  // namespace

const PackedFile* TensorMetadata::find_file(PackedFileRole role) const {
  const auto found = std::ranges::find(files, role, &PackedFile::role);
  return found == files.end() ? nullptr : &*found;
}

Result<ModelMetadata> decode_metadata(std::span<const std::byte> entry) {
  if (entry.size() > kMaxMetadataBytes) return oversized_metadata();
  // The entry may lie at any address in the model, and FlatBuffers needs it aligned.
  const std::vector<std::byte> aligned(entry.begin(), entry.end());
  flatbuffers::Verifier::Options options;
  options.max_tables = kMaxMetadataTables;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(aligned.data()),
                                 aligned.size(), options);
  if (!metadata_schema::VerifyModelBuffer(verifier)) {
    return invalid("the model's metadata is damaged: its ", entry.size(),
                   " bytes are not a whole flatbuffer of the kind M001");
  }
  return MetadataCopier().copy_model(*metadata_schema::GetModel(aligned.data()));
}

Result<ModelMetadata> read_metadata(const SharedBytes& model_file) {
  PLUMB_TRY_VALUE(file, VerifiedFile::open(model_file));
  ModelMetadata metadata;
  if (const schema::Metadata* entry = file.find_metadata(kMetadataEntry)) {
    PLUMB_TRY_VALUE(bytes, file.buffer(entry->buffer()));
    PLUMB_TRY_VALUE(decoded, decode_metadata(bytes));
    metadata = std::move(decoded);
  }
  PLUMB_TRY(fit_to_graph(metadata.inputs, length_of(file.subgraph().inputs()), "inputs"));
  PLUMB_TRY(fit_to_graph(metadata.outputs, length_of(file.subgraph().outputs()), "outputs"));
  return metadata;
}

}  // namespace plumb::formats
