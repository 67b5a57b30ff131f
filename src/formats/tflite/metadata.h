// What a model says about itself in its TFLITE_METADATA entry: how to prepare its inputs, and what
// its outputs mean. All of the text is the model's own, and may hold any bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// The limit on the entry, and on all of its text and numbers once shared ones are copied out.
inline constexpr std::size_t kMaxMetadataBytes = 16 << 20;

// The model's real input is (x - mean) / deviation, where x is, for example, a pixel from 0 to 255.
// Each has one value, or one for each channel. All are finite, and no deviation is 0.
struct Normalization {
  std::vector<float> mean = {0};
  std::vector<float> deviation = {1};
};

// The numbers are the format's. A file may have one that is not listed.
enum class PackedFileRole : std::int8_t {
  unknown,
  description,
  axis_labels,   // Line i names element i of the tensor, as for a classifier's scores.
  value_labels,  // Line i names the value i, as for a detector's class ids.
  score_calibration,
  vocabulary,
};

// A file in the zip archive that follows the model's flatbuffer.
struct PackedFile {
  std::string name = {};
  PackedFileRole role = PackedFileRole::unknown;
  std::string locale = {};  // As in "en" or "en-US". It may be empty.
};

enum class TensorContent : std::uint8_t { unknown, features, image, boxes, audio };

// A box's four numbers. The numbers of the enumerators are the format's.
enum class BoxForm : std::int8_t {
  unknown,
  edges,            // Left, top, right and bottom.
  corner_and_size,  // Left, top, width and height.
  centre_and_size,  // The centre's x and y, width and height.
};

struct BoxLayout {
  BoxForm form = BoxForm::unknown;
  std::array<std::uint32_t, 4> order = {0, 1, 2, 3};  // Where each of the form's numbers is.
  bool in_pixels = false;  // Those of the model's input. Otherwise in shares of its size.
};

// What is applied to a score before it is calibrated. The numbers are the format's.
enum class ScoreTransform : std::int8_t { identity, log, logit };

// The part of a score calibration that is the same for all classes. A packed file has the rest.
struct ScoreCalibration {
  ScoreTransform transform = ScoreTransform::identity;
  float default_score = 0;
};

struct TensorMetadata {
  std::string name = {};
  std::string description = {};
  TensorContent content = TensorContent::unknown;
  BoxLayout boxes = {};  // For TensorContent::boxes.
  // For TensorContent::audio. Each is 0 if the model does not say.
  std::uint32_t sample_rate = 0;
  std::uint32_t audio_channels = 0;
  std::optional<Normalization> normalization = {};
  std::optional<float> min_score = {};  // The threshold that the model's author recommends.
  std::optional<ScoreCalibration> calibration = {};
  std::vector<PackedFile> files = {};

  // The first file with that role, which the format makes the default. Null if there is none.
  [[nodiscard]] const PackedFile* find_file(PackedFileRole role) const;
};

// A fixed box, by its centre and size, in shares of the picture's size.
struct Anchor {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;
};

// What MediaPipe's tools add to a detector whose graph stops short of boxes. For each anchor, such
// a model gives the offsets of a box from it, in the order y, x, height and width.
struct AnchorDecoding {
  std::vector<Anchor> anchors = {};
  Anchor scales = {};  // What each offset is divided by. None is 0.
  bool sizes_are_logarithms = false;
  bool scores_are_logits = false;
};

// What MediaPipe's tools add to a segmenter.
struct MaskDecoding {
  bool scores_are_logits = false;
};

struct ModelMetadata {
  std::string name = {};
  std::string description = {};
  std::string version = {};
  std::string author = {};
  std::string licence = {};
  // Of the first subgraph, in its order.
  std::vector<TensorMetadata> inputs = {};
  std::vector<TensorMetadata> outputs = {};
  std::optional<AnchorDecoding> anchor_decoding = {};
  std::optional<MaskDecoding> mask_decoding = {};
  bool is_present = false;  // The model has the entry.
};

// Decodes the bytes of the entry alone.
Result<ModelMetadata> decode_metadata(std::span<const std::byte> entry);

// The result has a TensorMetadata for each input and output of the model. Whatever the model does
// not say is left empty, and that is everything if it has no such entry.
Result<ModelMetadata> read_metadata(const SharedBytes& model_file);

}  // namespace plumb::formats
