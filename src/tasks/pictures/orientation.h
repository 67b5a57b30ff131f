// Which way up a photograph is. A camera stores the pixels as its sensor saw them, and records one
// of eight orientations in Exif data, in XMP data or in both. Orientation 1 is upright.
#pragma once

#include <optional>
#include <string_view>

namespace plumb::tasks {

// What comes before the Exif data in a JPEG, and in some other files.
inline constexpr std::string_view kExifSignature("Exif\0\0", 6);

// Each gives a number from 1 to 8, or nothing if the data does not state one clearly.
std::optional<int> exif_orientation(std::string_view exif);
std::optional<int> xmp_orientation(std::string_view xmp);

}  // namespace plumb::tasks
