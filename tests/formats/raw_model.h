// Builds model files field by field, with no checks, so that tests can make odd and broken ones.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/tflite/format.h"
#include "formats/tflite/reader.h"
#include "formats/tflite/schema_generated.h"

namespace plumb::test {

using RawBytes = std::vector<std::uint8_t>;

template <class T>
RawBytes raw_bytes(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

struct RawTensor {
  std::vector<std::int32_t> shape = {1, 4};
  schema::Type type = schema::Type::float32;
  RawBytes data = {};
  std::string name = {};
  std::vector<float> scales = {};
  std::vector<std::int64_t> zero_points = {};
  std::int32_t axis = 0;
  std::vector<float> range = {};  // Its recorded minimum and maximum.
  std::vector<std::int32_t> signature = {};
  std::uint8_t scheme = 0;
  bool is_variable = false;
  bool is_sparse = false;
  std::int8_t slot_10 = 0;
};

struct RawOperator {
  using WriteOptions = flatbuffers::Offset<void> (*)(flatbuffers::FlatBufferBuilder&);

  schema::Builtin code = schema::Builtin::ABS;
  std::vector<std::int32_t> inputs = {0};
  std::vector<std::int32_t> outputs = {1};
  schema::Options tag = schema::Options::NONE;
  WriteOptions options = nullptr;
  std::string custom_name = {};
  RawBytes custom_options = {};
  std::int32_t version = 1;
};

struct RawMetadata {
  std::string name;
  RawBytes bytes;
};

// By default, a sound model of one operator. Equal names are stored once.
struct RawModel {
  std::vector<RawTensor> tensors = {{}, {}};
  std::vector<RawOperator> operators = {{}};
  std::vector<std::int32_t> inputs = {0};
  std::vector<std::int32_t> outputs = {1};
  std::vector<RawMetadata> metadata = {};
  formats::Format format = formats::Format::tflite;
  std::uint32_t version = 3;
  std::int8_t subgraph_slot_5 = 0;
  int subgraphs = 1;
  bool narrow_codes_only = false;
  bool has_external_buffers = false;
  bool has_signature = false;     // "serve", whose "x" is the first input and "y" the first output.
  std::uint32_t data_offset = 0;  // If not 0, constants follow the flatbuffer from here on.

  [[nodiscard]] SharedBytes bytes() const;
  [[nodiscard]] Result<formats::ModelFile, LoadError> read() const {
    return formats::read_model(bytes());
  }

  // The message, or "" if the file is read.
  [[nodiscard]] std::string refusal() const;
};

// A float 3x3 SAME convolution from 1x4x4x1 to two channels: input, filter, bias, output.
RawModel raw_convolution();

SharedBytes shared_text(std::string_view text);
SharedBytes finished_bytes(const flatbuffers::FlatBufferBuilder& builder);

}  // namespace plumb::test
