#include "formats/tflite/attachments.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/bytes.h"

namespace plumb::formats {
namespace {

// Positions within the archive's last record.
struct ZipEnd {
  static constexpr std::uint32_t kMagic = 0x06054b50;
  static constexpr std::int64_t kDirectoryBytes = 12;
  static constexpr std::int64_t kDirectoryOffset = 16;
  static constexpr std::int64_t kCommentBytes = 20;
  static constexpr std::int64_t kSize = 22;
};

// Positions within an entry of its directory.
struct ZipEntry {
  static constexpr std::uint32_t kMagic = 0x02014b50;
  static constexpr std::int64_t kTextLengths = 28;  // Three of 16 bits.
  static constexpr std::int64_t kFileOffset = 42;
  static constexpr std::int64_t kSize = 46;
};

struct Archive {
  std::int64_t origin = 0;                       // Where in the file its offsets count from.
  std::vector<std::int64_t> offset_fields = {};  // Where they are.
};

std::optional<std::int64_t> find_zip_end(std::span<const std::byte> file) {
  const std::int64_t last = std::ssize(file) - ZipEnd::kSize;
  for (std::int64_t comment = 0; comment <= std::min<std::int64_t>(last, UINT16_MAX); ++comment) {
    const std::byte* record = file.data() + last - comment;
    if (load<std::uint32_t>(record) == ZipEnd::kMagic &&
        load<std::uint16_t>(record + ZipEnd::kCommentBytes) == comment) {
      return last - comment;
    }
  }
  return std::nullopt;
}

std::optional<Archive> find_archive(std::span<const std::byte> file) {
  const std::optional<std::int64_t> end = find_zip_end(file);
  if (!end) return std::nullopt;
  const auto word_at = [&](std::int64_t at) { return load<std::uint32_t>(file.data() + at); };
  const std::int64_t directory = *end - word_at(*end + ZipEnd::kDirectoryBytes);
  const std::int64_t directory_offset = word_at(*end + ZipEnd::kDirectoryOffset);
  if (directory < directory_offset) return std::nullopt;

  Archive archive = {directory - directory_offset, {*end + ZipEnd::kDirectoryOffset}};
  for (std::int64_t entry = directory; entry < *end;) {
    if (entry + ZipEntry::kSize > *end || word_at(entry) != ZipEntry::kMagic) return std::nullopt;
    archive.offset_fields.push_back(entry + ZipEntry::kFileOffset);
    const std::byte* lengths = file.data() + entry + ZipEntry::kTextLengths;
    entry += ZipEntry::kSize;
    for (int text = 0; text < 3; ++text) entry += load<std::uint16_t>(lengths, text);
  }
  return archive;
}

}  // namespace

void copy_attachments(std::span<const std::byte> source, std::vector<std::byte>& file) {
  const std::optional<Archive> archive = find_archive(source);
  if (!archive) return;
  const auto target_of = [&](std::int64_t field) {
    return archive->origin + load<std::uint32_t>(source.data() + field);
  };
  const std::int64_t start = target_of(std::ranges::min(archive->offset_fields, {}, target_of));
  const std::int64_t shift = std::ssize(file) - start;
  file.insert(file.end(), source.begin() + start, source.end());
  for (const std::int64_t field : archive->offset_fields) {
    store(file.data() + (field + shift), 0, static_cast<std::uint32_t>(target_of(field) + shift));
  }
}

}  // namespace plumb::formats
