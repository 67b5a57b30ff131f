// Writes files so that no reader ever sees half of one.
#pragma once

#include <filesystem>

#include "text/text.h"

namespace plumb::platform {

// Writes beside `path` and renames, so a failure leaves what was there. A symbolic link is
// followed, and a device or a pipe is written in place.
Outcome<> write_file(const std::filesystem::path& path, ConstBuffer bytes);

// Creates the folder and its parents, unless they exist.
Outcome<> make_folder(const std::filesystem::path& path);

}  // namespace plumb::platform
