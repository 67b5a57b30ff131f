// Writes files so that no reader ever sees half of one, and a failure loses nothing.
#pragma once

#include <filesystem>

#include "text/text.h"

namespace plumb::platform {

// Writes beside `path` and renames, so a failure leaves what was there. A file that is replaced
// keeps its permissions. A symbolic link is followed, and a device or a pipe is written in place.
Outcome<> write_file(const std::filesystem::path& path, ConstBuffer bytes);

// Creates the folder and its parents, unless they exist.
Outcome<> make_folder(const std::filesystem::path& path);

// Whether both lead to one regular file, by any spelling, symbolic link or hard link.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace plumb::platform
