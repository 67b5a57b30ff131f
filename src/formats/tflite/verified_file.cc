#include "formats/tflite/verified_file.h"

#include <algorithm>

#include "core/error.h"
#include "formats/tflite/identify.h"
#include "formats/tflite/limits.h"
#include "formats/tflite/unknown_fields.h"

namespace plumb::formats {
namespace {

flatbuffers::Verifier verifier_of(std::span<const std::byte> file) {
  // Only buffers that follow the flatbuffer can make a file longer than this.
  const std::size_t size = std::min<std::size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier::Options options;
  options.max_tables = 8 * kMaxTensors;
  return flatbuffers::Verifier(reinterpret_cast<const std::uint8_t*>(file.data()), size, options);
}

template <class... T>
std::uint64_t bytes_of(const flatbuffers::Vector<T>*... vectors) {
  return ((std::uint64_t{length_of(vectors)} * sizeof(T)) + ...);
}

std::uint64_t unshared_metadata_bytes(const VerifiedFile& file) {
  std::uint64_t bytes = 0;
  for (const schema::Metadata* entry : tables_of(file.model().metadata())) {
    bytes += bytes_of(entry->name());
    if (const auto contents = file.buffer(entry->buffer())) bytes += contents->size();
  }
  for (const std::int32_t index : values_of(file.model().metadata_buffers())) {
    if (const auto contents = file.buffer(index)) bytes += contents->size();
  }
  for (const schema::Signature* signature : tables_of(file.model().signatures())) {
    bytes += bytes_of(signature->key(), signature->tag());
    for (const auto* ends : {signature->inputs(), signature->outputs()}) {
      for (const schema::NamedTensor* end : tables_of(ends)) bytes += bytes_of(end->name());
    }
  }
  return bytes;
}

}  // namespace

Result<VerifiedFile> VerifiedFile::open(const SharedBytes& file) {
  PLUMB_TRY_VALUE(format, identify(file.bytes));
  if (flatbuffers::Verifier verifier = verifier_of(file.bytes);
      !schema::VerifyModelBuffer(verifier)) {
    return invalid("the file is truncated or corrupt: its ", file.bytes.size(),
                   " bytes do not hold a whole model");
  }
  VerifiedFile verified(file, format);
  if (length_of(verified.model().subgraphs()) == 0) return invalid("the model has no graph");
  PLUMB_TRY(verified.check_expansion(unshared_metadata_bytes(verified)));
  return verified;
}

Result<const schema::Subgraph*> VerifiedFile::find_subgraph(std::uint32_t index) const {
  const std::uint32_t count = length_of(model().subgraphs());
  if (index >= count) return invalid("there is no subgraph ", index, " among the file's ", count);
  return model().subgraphs()->Get(index);
}

Result<std::span<const std::byte>> VerifiedFile::buffer(std::uint32_t index) const {
  // By convention buffer 0 is empty, and a file without constants may leave it out.
  const std::uint32_t count = length_of(model().buffers());
  if (index == 0 && count == 0) return std::span<const std::byte>();
  if (index >= count) return invalid("there is no buffer ", index, " among the file's ", count);
  const schema::Buffer& buffer = *model().buffers()->Get(index);
  return payload(buffer.data(), buffer.offset(), buffer.size());
}

Result<std::span<const std::byte>> VerifiedFile::custom_options(const schema::Operator& op) const {
  return payload(op.custom_options(), op.custom_options_offset(), op.custom_options_size());
}

std::uint64_t VerifiedFile::unshared_bytes(const schema::Subgraph& subgraph) const {
  std::uint64_t bytes = bytes_of(subgraph.name(), subgraph.inputs(), subgraph.outputs());
  for (const schema::Tensor* tensor : tables_of(subgraph.tensors())) {
    bytes += bytes_of(tensor->name(), tensor->shape(), tensor->shape_signature());
    if (const schema::Quantization* quant = tensor->quantization()) {
      bytes += bytes_of(quant->min(), quant->max(), quant->scales(), quant->zero_points());
    }
  }
  for (const schema::Operator* op : tables_of(subgraph.operators())) {
    bytes += bytes_of(op->inputs(), op->outputs(), op->mutating_inputs(), op->intermediates());
    if (const auto* options = op->options_as_reshape()) bytes += bytes_of(options->dims());
    if (const auto* options = op->options_as_squeeze()) bytes += bytes_of(options->dims());
    if (const auto* options = op->options_as_var_handle()) {
      bytes += bytes_of(options->container(), options->shared_name());
    }
    if (const auto custom = custom_options(*op)) bytes += custom->size();
  }
  return bytes;
}

Status VerifiedFile::check_expansion(std::uint64_t bytes) const {
  if (bytes <= file_.bytes.size() + kSharingAllowance) return {};
  return unsupported("the file's shared names, shapes and options would expand to ", bytes,
                     " bytes; the limit is ", kSharingAllowance, " more than the file");
}

std::int32_t VerifiedFile::debug_index(std::uint32_t index) const {
  if (format_ == Format::circle) return subgraph(index).circle_debug_index();
  // Our schema has Circle's byte in this slot, so only one of the four bytes has been verified.
  constexpr auto kSlot = schema::Subgraph::VT_CIRCLE_CHANNELS_FIRST;
  const auto& table = *reinterpret_cast<const flatbuffers::Table*>(&subgraph(index));
  const bool is_sound =
      table.VerifyField<std::int32_t>(verifier_of(file_.bytes), kSlot, alignof(std::int32_t));
  return is_sound ? table.GetField<std::int32_t>(kSlot, -1) : -1;
}

bool VerifiedFile::stores_options(const schema::Operator& op) const {
  if (op.options_type() == schema::Options::NONE || op.options() == nullptr) return false;
  // The verifier has skipped the table if our schema lacks its tag.
  flatbuffers::Verifier verifier = verifier_of(file_.bytes);
  return !verifier.VerifyTable(static_cast<const schema::Opaque*>(op.options())) ||
         first_stored_slot(op.options(), 0);
}

const schema::Metadata* VerifiedFile::find_metadata(std::string_view name) const {
  for (const schema::Metadata* entry : tables_of(model().metadata())) {
    if (string_of(entry->name()) == name) return entry;
  }
  return nullptr;
}

Result<std::span<const std::byte>> VerifiedFile::payload(
    const flatbuffers::Vector<std::uint8_t>* inside, std::uint64_t offset,
    std::uint64_t size) const {
  if (offset <= 1) return std::as_bytes(values_of(inside));
  const std::size_t end = file_.bytes.size();
  if (offset > end || size > end - offset) {
    return invalid("the file is truncated: it ends at byte ", end, ", before the ", size,
                   " bytes at offset ", offset);
  }
  return file_.bytes.subspan(offset, size);
}

}  // namespace plumb::formats
