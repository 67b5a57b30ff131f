#include "formats/raw_model.h"

#include <algorithm>

namespace plumb::test {
namespace {

using flatbuffers::Offset;

class RawWriter {
 public:
  explicit RawWriter(const RawModel& model) : model_(model) {}

  RawBytes write() {
    add_buffer({});
    const std::vector subgraphs(model_.subgraphs, write_subgraph());
    std::vector<Offset<schema::Metadata>> metadata;
    for (const RawMetadata& entry : model_.metadata) {
      const std::uint32_t buffer = add_buffer(entry.bytes);
      metadata.push_back(schema::CreateMetadataDirect(builder_, entry.name.c_str(), buffer));
    }
    const std::vector signatures(model_.has_signature ? 1 : 0, write_signature());
    const std::vector external(model_.has_external_buffers ? 1 : 0, schema::CreateOpaque(builder_));
    builder_.Finish(
        schema::CreateModelDirect(builder_, model_.version, &codes_, &subgraphs, "raw", &buffers_,
                                  nullptr, &metadata, &signatures, &external),
        formats::identifier_of(model_.format));
    RawBytes bytes(builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize());
    if (model_.data_offset != 0) bytes.resize(model_.data_offset);
    bytes.insert(bytes.end(), tail_.begin(), tail_.end());
    return bytes;
  }

 private:
  std::uint32_t add_buffer(const RawBytes& data) {
    if (model_.data_offset == 0 || data.empty()) {
      buffers_.push_back(schema::CreateBufferDirect(builder_, &data));
    } else {
      buffers_.push_back(
          schema::CreateBuffer(builder_, 0, model_.data_offset + tail_.size(), data.size()));
      tail_.insert(tail_.end(), data.begin(), data.end());
    }
    return buffers_.size() - 1;
  }

  Offset<schema::Tensor> write_tensor(const RawTensor& tensor) {
    const std::vector<float> min(tensor.range.begin(),
                                 tensor.range.begin() + !tensor.range.empty());
    const std::vector<float> max(tensor.range.begin() + std::ssize(min), tensor.range.end());
    const auto quantization = schema::CreateQuantizationDirect(
        builder_, &min, &max, &tensor.scales, &tensor.zero_points,
        static_cast<schema::Scheme>(tensor.scheme), 0, tensor.axis);
    const std::uint32_t buffer = tensor.data.empty() ? 0 : add_buffer(tensor.data);
    return schema::CreateTensor(builder_, builder_.CreateVector(tensor.shape), tensor.type, buffer,
                                builder_.CreateSharedString(tensor.name), quantization,
                                tensor.is_variable,
                                tensor.is_sparse ? schema::CreateSparsity(builder_) : 0,
                                builder_.CreateVector(tensor.signature), true, tensor.slot_10);
  }

  Offset<schema::Operator> write_operator(const RawOperator& op) {
    const auto narrow = static_cast<std::int8_t>(std::min(static_cast<int>(op.code), 127));
    codes_.push_back(schema::CreateOperatorCodeDirect(
        builder_, narrow, op.custom_name.c_str(), op.version,
        model_.narrow_codes_only ? schema::Builtin::ADD : op.code));
    const Offset<void> options = op.options == nullptr ? 0 : op.options(builder_);
    return schema::CreateOperatorDirect(builder_, codes_.size() - 1, &op.inputs, &op.outputs,
                                        op.tag, options, &op.custom_options);
  }

  Offset<schema::Subgraph> write_subgraph() {
    std::vector<Offset<schema::Tensor>> tensors(model_.tensors.size());
    std::ranges::transform(model_.tensors, tensors.begin(),
                           [&](const RawTensor& tensor) { return write_tensor(tensor); });
    std::vector<Offset<schema::Operator>> operators(model_.operators.size());
    std::ranges::transform(model_.operators, operators.begin(),
                           [&](const RawOperator& op) { return write_operator(op); });
    return schema::CreateSubgraphDirect(builder_, &tensors, &model_.inputs, &model_.outputs,
                                        &operators, "main", model_.subgraph_slot_5);
  }

  Offset<schema::Signature> write_signature() {
    if (!model_.has_signature) return 0;
    const std::vector inputs = {schema::CreateNamedTensorDirect(builder_, "x", model_.inputs[0])};
    const std::vector outputs = {schema::CreateNamedTensorDirect(builder_, "y", model_.outputs[0])};
    return schema::CreateSignatureDirect(builder_, &inputs, &outputs, "serve");
  }

  const RawModel& model_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::vector<Offset<schema::OperatorCode>> codes_;
  RawBytes tail_;
};

}  // namespace

SharedBytes RawModel::bytes() const {
  const RawBytes raw = RawWriter(*this).write();
  return shared_text({reinterpret_cast<const char*>(raw.data()), raw.size()});
}

std::string RawModel::refusal() const {
  const auto file = read();
  return file ? "" : file.error().message();
}

RawModel raw_convolution() {
  return {.tensors = {{.shape = {1, 4, 4, 1}, .name = "input"},
                      {.shape = {2, 3, 3, 1}, .data = raw_bytes(std::vector<float>(18, 0.5F))},
                      {.shape = {2}, .data = raw_bytes<float>({1, 2})},
                      {.shape = {1, 4, 4, 2}, .name = "output"}},
          .operators = {{schema::Builtin::CONV_2D,
                         {0, 1, 2},
                         {3},
                         schema::Options::conv,
                         [](flatbuffers::FlatBufferBuilder& builder) {
                           return schema::CreateConvOptions(builder, {}, 1, 1).Union();
                         }}},
          .outputs = {3}};
}

SharedBytes shared_text(std::string_view text) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
  return share({bytes.begin(), bytes.end()});
}

SharedBytes finished_bytes(const flatbuffers::FlatBufferBuilder& builder) {
  return shared_text(
      {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
}

}  // namespace plumb::test
