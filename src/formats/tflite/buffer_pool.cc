#include "formats/tflite/buffer_pool.h"

#include <utility>

#include "core/bytes.h"
#include "core/error.h"

namespace plumb::formats {

std::uint32_t BufferPool::add(std::span<const std::byte> contents) {
  if (contents.empty()) return 0;
  const std::string_view key(reinterpret_cast<const char*>(contents.data()), contents.size());
  const auto [entry, is_new] = indices_.try_emplace(key, buffers_.size() + 1);
  if (is_new) buffers_.push_back(key);
  return entry->second;
}

std::uint32_t BufferPool::add_owned(SharedBytes contents) {
  const std::size_t known = buffers_.size();
  const std::uint32_t index = add(contents.bytes);
  if (buffers_.size() != known) owned_.push_back(std::move(contents));
  return index;
}

Result<BufferPool::Written> BufferPool::write(flatbuffers::FlatBufferBuilder& builder) const {
  constexpr std::size_t kAlignment = 16;
  constexpr std::size_t kMaxOverhead = 64;  // Of one buffer, or of the model's own table.
  std::size_t bytes = builder.GetSize() + 2 * kMaxOverhead;
  for (const std::string_view buffer : buffers_) bytes += buffer.size() + kMaxOverhead;
  if (bytes >= kMaxBytes) return unsupported("the file would be larger than ", kMaxBytes, " bytes");

  std::vector<flatbuffers::Offset<schema::Buffer>> written = {schema::CreateBuffer(builder)};
  for (const std::string_view buffer : buffers_) {
    builder.ForceVectorAlignment(buffer.size(), 1, kAlignment);
    const auto* data = reinterpret_cast<const std::uint8_t*>(buffer.data());
    written.push_back(schema::CreateBuffer(builder, builder.CreateVector(data, buffer.size())));
  }
  return builder.CreateVector(written);
}

}  // namespace plumb::formats
