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
constexpr const char* kDetectorExtension = "DETECTOR_METADATA";
constexpr const char* kSegmenterExtension = "SEGMENTER_METADATA";
// Real models have a few tables for each input and output.
constexpr flatbuffers::uoffset_t kMaxMetadataTables = 100'000;
// An anchor is a table too, and a detector for large pictures has tens of thousands.
constexpr flatbuffers::uoffset_t kMaxAnchors = 1'000'000;

Error oversized_metadata() {
  return unsupported("the model's metadata is larger than the limit of ", kMaxMetadataBytes,
                     " bytes");
}

template <class... Parts>
Error damaged_metadata(const Parts&... parts) {
  return invalid("the model's metadata is damaged: ", parts...);
}

// A flatbuffer whose root is a `Root`. It may lie at any address, so this has an aligned copy.
template <class Root>
class VerifiedCopy {
 public:
  VerifiedCopy(std::span<const std::byte> bytes, const char* identifier,
               flatbuffers::uoffset_t max_tables)
      : bytes_(bytes.begin(), bytes.end()) {
    flatbuffers::Verifier::Options options;
    options.max_tables = max_tables;
    flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes_.data()),
                                   bytes_.size(), options);
    is_whole_ = verifier.VerifyBuffer<Root>(identifier);
  }

  // Null if the bytes are not such a flatbuffer.
  [[nodiscard]] const Root* root() const {
    return is_whole_ ? flatbuffers::GetRoot<Root>(bytes_.data()) : nullptr;
  }

 private:
  std::vector<std::byte> bytes_;
  bool is_whole_ = false;
};

Result<AnchorDecoding> decode_anchors(std::span<const std::byte> extension) {
  const VerifiedCopy<metadata_schema::Detector> copy(extension, nullptr, kMaxAnchors);
  const metadata_schema::Detector* detector = copy.root();
  if (detector == nullptr || detector->decoding() == nullptr || detector->anchors() == nullptr ||
      detector->anchors()->listed() == nullptr) {
    return damaged_metadata(kDetectorExtension, " does not hold anchors and a way to decode them");
  }
  const metadata_schema::BoxDecoding& stored = *detector->decoding();
  for (const float scale :
       {stored.x_scale(), stored.y_scale(), stored.width_scale(), stored.height_scale()}) {
    if (!std::isnormal(scale)) return damaged_metadata("a scale of its boxes is 0 or not finite");
  }
  AnchorDecoding decoding = {
      .scales = {stored.x_scale(), stored.y_scale(), stored.width_scale(), stored.height_scale()},
      .sizes_are_logarithms = stored.sizes_are_logarithms(),
      .scores_are_logits = stored.scores_are_logits()};
  for (const auto* anchor : tables_of(detector->anchors()->listed()->anchors())) {
    decoding.anchors.push_back({anchor->x(), anchor->y(), anchor->width(), anchor->height()});
  }
  return decoding;
}

// Of two extensions with one name, the first counts.
Status decode_extensions(const metadata_schema::Subgraph& subgraph, ModelMetadata& model) {
  constexpr std::int8_t kSigmoid = 1;
  for (const auto* extension : tables_of(subgraph.extensions())) {
    const std::string_view name = string_of(extension->name());
    const std::span<const std::byte> data = std::as_bytes(values_of(extension->data()));
    if (name == kDetectorExtension && !model.anchor_decoding) {
      PLUMB_TRY_VALUE(decoding, decode_anchors(data));
      model.anchor_decoding = std::move(decoding);
    } else if (name == kSegmenterExtension && !model.mask_decoding) {
      const VerifiedCopy<metadata_schema::Segmenter> copy(data, nullptr, 1);
      if (copy.root() == nullptr) return damaged_metadata(kSegmenterExtension, " is not whole");
      model.mask_decoding = MaskDecoding{copy.root()->activation() == kSigmoid};
    }
  }
  return {};
}

Status check_normalization(const Normalization& normalization) {
  const auto are_numbers = [](const std::vector<float>& values) {
    return !values.empty() && std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
  };
  if (are_numbers(normalization.mean) && are_numbers(normalization.deviation) &&
      std::ranges::count(normalization.deviation, 0.0F) == 0) {
    return {};
  }
  return damaged_metadata(
      "a normalization lacks a finite mean, or a finite deviation other than 0");
}

Result<BoxLayout> copy_boxes(const metadata_schema::Boxes& stored) {
  BoxLayout layout = {.in_pixels = stored.coordinates() == 1};
  const auto form = static_cast<BoxForm>(stored.form());
  if (form > BoxForm::unknown && form <= BoxForm::centre_and_size) layout.form = form;
  const std::span<const std::uint32_t> order = values_of(stored.order());
  if (order.empty()) return layout;
  if (!std::ranges::is_permutation(order, layout.order)) {
    return damaged_metadata("the order of a box's numbers does not have each of 0 to 3 once");
  }
  std::ranges::copy(order, layout.order.begin());
  return layout;
}

Status copy_content(const metadata_schema::Content& stored, TensorMetadata& tensor) {
  if (stored.properties_as_features() != nullptr) tensor.content = TensorContent::features;
  if (stored.properties_as_image() != nullptr) tensor.content = TensorContent::image;
  if (const auto* boxes = stored.properties_as_boxes()) {
    PLUMB_TRY_VALUE(layout, copy_boxes(*boxes));
    tensor.content = TensorContent::boxes;
    tensor.boxes = layout;
  }
  if (const auto* audio = stored.properties_as_audio()) {
    tensor.content = TensorContent::audio;
    tensor.sample_rate = audio->sample_rate();
    tensor.audio_channels = audio->channels();
  }
  return {};
}

// Copies verified tables into plain data. Tables may share a string or a vector, so a small entry
// could stand for any amount of them, and the copying stops at the limit.
class MetadataCopier {
 public:
  Result<ModelMetadata> copy_model(const metadata_schema::Model& stored) {
    ModelMetadata model = {copy(stored.name()), copy(stored.description()), copy(stored.version()),
                           copy(stored.author()), copy(stored.licence())};
    model.is_present = true;
    if (length_of(stored.subgraphs()) != 0) {
      const metadata_schema::Subgraph& subgraph = *stored.subgraphs()->Get(0);
      for (const auto* input : tables_of(subgraph.inputs()))
        PLUMB_TRY(copy_tensor(*input, model.inputs.emplace_back()));
      for (const auto* output : tables_of(subgraph.outputs()))
        PLUMB_TRY(copy_tensor(*output, model.outputs.emplace_back()));
      PLUMB_TRY(decode_extensions(subgraph, model));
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

  std::vector<float> copy(const flatbuffers::Vector<float>* stored) {
    const std::span<const float> values = values_of(stored);
    if (!has_room_for(values.size_bytes())) return {};
    return {values.begin(), values.end()};
  }

  Status copy_step(const metadata_schema::Step& step, TensorMetadata& tensor) {
    if (const auto* options = step.options_as_normalization()) {
      tensor.normalization = Normalization{copy(options->mean()), copy(options->deviation())};
    }
    if (const auto* options = step.options_as_threshold()) {
      if (std::isnan(options->min_score())) return damaged_metadata("a threshold is not a number");
      tensor.min_score = options->min_score();
    }
    if (const auto* options = step.options_as_calibration()) {
      const auto transform = static_cast<ScoreTransform>(options->transform());
      if (transform < ScoreTransform::identity || transform > ScoreTransform::logit) {
        return damaged_metadata("a score calibration has an unknown transform");
      }
      tensor.calibration = ScoreCalibration{transform, options->default_score()};
    }
    return {};
  }

  Status copy_tensor(const metadata_schema::Tensor& stored, TensorMetadata& tensor) {
    tensor.name = copy(stored.name());
    tensor.description = copy(stored.description());
    if (stored.content() != nullptr) PLUMB_TRY(copy_content(*stored.content(), tensor));
    for (const auto* step : tables_of(stored.steps())) PLUMB_TRY(copy_step(*step, tensor));
    for (const auto* file : tables_of(stored.files())) {
      tensor.files.push_back(
          {copy(file->name()), static_cast<PackedFileRole>(file->role()), copy(file->locale())});
    }
    return {};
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
  const VerifiedCopy<metadata_schema::Model> copy(entry, metadata_schema::ModelIdentifier(),
                                                  kMaxMetadataTables);
  if (copy.root() == nullptr) {
    return damaged_metadata("its ", entry.size(),
                            " bytes are not a whole flatbuffer of the kind M001");
  }
  return MetadataCopier().copy_model(*copy.root());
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
