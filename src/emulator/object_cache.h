// Keeps cross-compiled objects between commands, so that each kernel compiles once for each core.
#pragma once

#include <filesystem>
#include <string>

#include "firmware/source_files.h"

namespace plumb::emulator {

// All that the object of files[source] depends on: the compiler's version and flags, the source,
// and every file that it includes, directly or not.
std::string object_key(const std::string& compiler, const firmware::SourceFiles& files,
                       const std::string& source);

// The cache is a platform::DiskCache, so failing to read or write it is no error.

// Writes the object to `destination`, if the cache has it.
[[nodiscard]] bool fetch_object(const std::string& key, const std::filesystem::path& destination);
void keep_object(const std::string& key, const std::filesystem::path& object);

}  // namespace plumb::emulator
