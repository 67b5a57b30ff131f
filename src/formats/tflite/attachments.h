// The zip archive in which TFLite's metadata tools append labels and the like to a model.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace plumb::formats {

// If `source` ends in a well-formed archive, appends it to `file` with its offsets corrected.
void copy_attachments(std::span<const std::byte> source, std::vector<std::byte>& file);

}  // namespace plumb::formats
