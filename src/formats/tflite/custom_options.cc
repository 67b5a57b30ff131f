#include "formats/tflite/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"

namespace plumb::formats {
namespace {

// Convolution2DTransposeBias stores this struct as it lies in memory.
struct TransposeBiasRecord {
  static constexpr std::int32_t kSame = 1;
  static constexpr std::int32_t kValid = 2;

  std::int32_t padding;
  std::int32_t stride_width;
  std::int32_t stride_height;
};

// TFLite_Detection_PostProcess stores a FlexBuffers map with these keys.
void for_each_detection_field(auto& options, const auto& visit) {
  visit("max_detections", options.max_detections);
  visit("max_classes_per_detection", options.max_classes_per_detection);
  visit("detections_per_class", options.detections_per_class);
  visit("num_classes", options.num_classes);
  visit("use_regular_nms", options.use_regular_nms);
  visit("nms_score_threshold", options.nms_score_threshold);
  visit("nms_iou_threshold", options.nms_iou_threshold);
  visit("y_scale", options.y_scale);
  visit("x_scale", options.x_scale);
  visit("h_scale", options.h_scale);
  visit("w_scale", options.w_scale);
}

// False if the value is not a number that the field can hold.
template <class Field>
bool assign_number(const flexbuffers::Reference& value, Field& field) {
  if (!value.IsNumeric() && !value.IsBool()) return false;
  const double number = value.IsBool() ? static_cast<double>(value.AsBool()) : value.AsDouble();
  using Limits = std::numeric_limits<Field>;
  if (!(number >= Limits::lowest() && number <= Limits::max())) return false;
  field = static_cast<Field>(number);
  return true;
}

}  // namespace

Status decode_transpose_bias(std::span<const std::byte> bytes, Node& node) {
  if (bytes.size() < sizeof(TransposeBiasRecord)) {
    return invalid("its options have only ", bytes.size(), " bytes");
  }
  // Newer writers go on with an activation and a bias type, which MediaPipe's own kernel ignores
  // and its delegates may not.
  if (std::ranges::any_of(bytes.subspan(sizeof(TransposeBiasRecord)),
                          [](std::byte byte) { return byte != std::byte{0}; })) {
    return unsupported("its options hold more than a padding and two strides");
  }
  const auto record = load<TransposeBiasRecord>(bytes.data());
  const bool same = record.padding == TransposeBiasRecord::kSame;
  if (!same && record.padding != TransposeBiasRecord::kValid) {
    return invalid("it has the unknown padding ", record.padding);
  }
  node.options = TransposeConvOptions{.padding = same ? Padding::same() : Padding::valid(),
                                      .stride = {record.stride_height, record.stride_width}};
  return {};
}

std::vector<std::uint8_t> encode_transpose_bias(const Node& node) {
  const auto& options = node.options_as<TransposeConvOptions>();
  const bool same = options.padding.mode == Padding::Mode::same;
  const TransposeBiasRecord record = {
      same ? TransposeBiasRecord::kSame : TransposeBiasRecord::kValid, options.stride.width,
      options.stride.height};
  std::vector<std::uint8_t> bytes(sizeof record);
  std::memcpy(bytes.data(), &record, sizeof record);
  return bytes;
}

Status decode_detection(std::span<const std::byte> bytes, Node& node) {
  constexpr std::size_t kMaxOptionBytes = 1024;  // Converters write about 250.
  if (bytes.size() > kMaxOptionBytes) return invalid("its options have ", bytes.size(), " bytes");
  // The verifier ensures neither that a key ends within the buffer, nor that each has a value. The
  // copy is aligned and ends in a zero.
  std::vector<std::uint8_t> copy(bytes.size() + 1);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(copy.data()));
  std::vector<std::uint8_t> visited;
  const Error malformed = invalid("its options are not a FlexBuffers map");
  if (!flexbuffers::VerifyBuffer(copy.data(), bytes.size(), &visited)) return malformed;
  const flexbuffers::Reference root = flexbuffers::GetRoot(copy.data(), bytes.size());
  const flexbuffers::Map map = root.AsMap();
  if (!root.IsMap() || map.Keys().size() != map.size()) return malformed;

  const char* bad_key = nullptr;
  for_each_detection_field(node.edit_options<DetectionOptions>(),
                           [&](const char* key, auto& field) {
                             const flexbuffers::Reference value = map[key];
                             if (!value.IsNull() && !assign_number(value, field)) bad_key = key;
                           });
  if (bad_key != nullptr) return invalid("its option ", bad_key, " is not a number in range");
  return {};
}

std::vector<std::uint8_t> encode_detection(const Node& node) {
  flexbuffers::Builder builder;
  const std::size_t start = builder.StartMap();
  for_each_detection_field(node.options_as<DetectionOptions>(),
                           [&](const char* key, auto field) { builder.Add(key, field); });
  builder.EndMap(start);
  builder.Finish();
  return builder.GetBuffer();
}

}  // namespace plumb::formats
