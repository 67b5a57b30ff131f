// What a model says about itself in its TFLITE_METADATA entry: how to prepare its inputs, and what
// its outputs mean. All of the text is the model's own, and may hold any bytes.
#pragma once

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
  std::vector<std::uint32_t> order = {};  // Unchecked. Empty if they come in the form's own order.
  bool in_pixels = false;                 // Otherwise in shares of the picture's size.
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
  std::vector<PackedFile> files = {};

  // The first file with that role, which the format makes the default. Null if there is none.
  [[nodiscard]] const PackedFile* find_file(PackedFileRole role) const;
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
};

// Decodes the bytes of the entry alone.
Result<ModelMetadata> decode_metadata(std::span<const std::byte> entry);

// The result has a TensorMetadata for each input and output of the model. Whatever the model does
// not say is left empty, and that is everything if it has no such entry.
Result<ModelMetadata> read_metadata(const SharedBytes& model_file);

}  // namespace plumb::formats
