// Keeps cross-compiled objects between commands, so that each kernel compiles once for each core.
#pragma once

#include <filesystem>
#include <string>

#include "firmware/export/export.h"
#include "platform/disk_cache.h"

namespace plumb::emulator {

// It only saves time, so failing to read or write it is no error. Any number of threads and
// processes may share it.
class ObjectCache {
 public:
  // `compiler` is its version and its flags. The objects lie in plumb/objects, under XDG_CACHE_HOME
  // or else ~/.cache.
  explicit ObjectCache(std::string compiler);

  // Names the object of files[source] by the compiler, the source and all that it includes.
  [[nodiscard]] std::string key(const firmware::SourceFiles& files,
                                const std::string& source) const;

  // Copies an object to `destination`, if it is there.
  [[nodiscard]] bool fetch(const std::string& key, const std::filesystem::path& destination) const;
  void keep(const std::string& key, const std::filesystem::path& object) const;

 private:
  std::string compiler_;
  platform::DiskCache cache_;
};

}  // namespace plumb::emulator
