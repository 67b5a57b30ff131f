#include "tasks/pictures/exif.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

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

// The TIFF structure in the Exif segment, or nothing.
std::string_view exif_of_jpeg(std::string_view jpeg) {
  constexpr std::size_t kExifMarker = 0xffe1;
  constexpr std::size_t kScanMarker = 0xffda;
  constexpr std::size_t kFillBytes = 0xffff;
  constexpr std::string_view kSignature("Exif\0\0", 6);
  for (std::size_t at = 2; at + 4 <= jpeg.size();) {
    const std::size_t marker = number_at(jpeg, at, 2, true);
    const std::size_t length = number_at(jpeg, at + 2, 2, true);  // It counts its own two bytes.
    if (marker >> 8 != 0xff || marker == kScanMarker || length < 2) break;
    const std::string_view segment = jpeg.substr(at + 4, length - 2);
    if (marker == kExifMarker && segment.starts_with(kSignature)) {
      return segment.substr(kSignature.size());
    }
    at += marker == kFillBytes ? 1 : 2 + length;
  }
  return {};
}

// The TIFF structure in the eXIf chunk, or nothing.
std::string_view exif_of_png(std::string_view png) {
  constexpr std::size_t kSignatureBytes = 8;
  constexpr std::size_t kFrameBytes = 12;  // A chunk's length, type and checksum.
  for (std::size_t at = kSignatureBytes; at + kFrameBytes <= png.size();) {
    const std::size_t length = std::min(number_at(png, at, 4, true), png.size());
    if (png.substr(at + 4, 4) == "eXIf") return png.substr(at + 8, length);
    at += kFrameBytes + length;
  }
  return {};
}

std::string_view exif_of(std::string_view file) {
  if (file.starts_with("\xff\xd8")) return exif_of_jpeg(file);
  return file.starts_with("\x89PNG") ? exif_of_png(file) : "";
}

}  // namespace

int exif_orientation(ConstBuffer file) {
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kEntryBytes = 12;  // A tag, a type, a count and the value.
  const std::string_view tiff = exif_of(as_text(file));
  const bool big_endian = tiff.starts_with("MM");
  const std::size_t directory = number_at(tiff, 4, 4, big_endian);
  const std::size_t entries = number_at(tiff, directory, 2, big_endian);
  for (std::size_t i = 0; i < entries; ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (number_at(tiff, entry, 2, big_endian) != kOrientationTag) continue;
    const std::size_t orientation = number_at(tiff, entry + 8, 2, big_endian);
    if (orientation >= 1 && orientation <= 8) return static_cast<int>(orientation);
  }
  return 1;
}

}  // namespace plumb::tasks
