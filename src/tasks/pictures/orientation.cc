#include "tasks/pictures/orientation.h"

#include <cstddef>

#include "text/strings.h"

namespace plumb::tasks {
namespace {

// An unsigned number of `size` bytes; 0 if it is not all within `data`.
std::size_t number_at(std::string_view data, std::size_t at, std::size_t size, bool big_endian) {
  if (at > data.size() || size > data.size() - at) return 0;
  std::size_t number = 0;
  for (std::size_t i = 0; i < size; ++i) {
    number = number << 8 | static_cast<unsigned char>(data[at + (big_endian ? i : size - 1 - i)]);
  }
  return number;
}

std::optional<int> as_orientation(std::size_t number) {
  return number >= 1 && number <= 8 ? std::optional(static_cast<int>(number)) : std::nullopt;
}

}  // namespace

// Exif data is laid out as a TIFF file: a header that points to a directory of tagged entries.
std::optional<int> exif_orientation(std::string_view exif) {
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kLongType = 4;  // The standard asks for 16 bits, but some writers use 32.
  constexpr std::size_t kEntryBytes = 12;  // A tag, a type, a count and the value.
  if (exif.starts_with(kExifSignature)) exif.remove_prefix(kExifSignature.size());
  const auto read = [&](std::size_t at, std::size_t size) {
    return number_at(exif, at, size, exif.starts_with("MM"));
  };
  const std::size_t directory = read(4, 4);
  const std::size_t entries = read(directory, 2);
  for (std::size_t i = 0; i < entries; ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (read(entry, 2) != kOrientationTag) continue;
    return as_orientation(read(entry + 8, read(entry + 2, 2) == kLongType ? 4 : 2));
  }
  return std::nullopt;
}

// XMP is XML, in which a property is either an attribute or an element.
std::optional<int> xmp_orientation(std::string_view xmp) {
  constexpr std::string_view kProperty = "tiff:Orientation";
  const std::size_t name = xmp.find(kProperty);
  if (name == std::string_view::npos) return std::nullopt;
  const std::string_view value = trim(xmp.substr(name + kProperty.size()), "=>\"' \t\r\n");
  return as_orientation(parse_digits(leading_digits(value)).value_or(0));
}

}  // namespace plumb::tasks
