#include "emulator/object_cache.h"

#include <set>

#include "platform/disk_cache.h"
#include "platform/files.h"
#include "platform/read_file.h"
#include "text/strings.h"

namespace plumb::emulator {
namespace {

constexpr std::string_view kObjectKind = "object";

platform::DiskCache object_cache() {
  return platform::DiskCache(platform::DiskCache::user_folder("objects"));
}

void add_with_includes(const firmware::SourceFiles& files, const std::string& path,
                       std::set<std::string>& paths) {
  if (!paths.insert(path).second) return;
  for (const std::string& included : files.at(path).includes)
    add_with_includes(files, included, paths);
}

}  // namespace

std::string object_key(const std::string& compiler, const firmware::SourceFiles& files,
                       const std::string& source) {
  std::set<std::string> paths;
  add_with_includes(files, source, paths);
  std::string key = compiler;
  for (const std::string& path : paths) key += path + files.at(path).text;
  return key;
}

bool fetch_object(const std::string& key, const std::filesystem::path& destination) {
  const std::optional<std::string> object = object_cache().find(kObjectKind, key);
  return object && platform::write_file(destination, *object);
}

void keep_object(const std::string& key, const std::filesystem::path& object) {
  const Outcome<platform::AlignedBytes> content = platform::read_file(object);
  if (content) object_cache().keep(kObjectKind, key, as_text(*content));
}

}  // namespace plumb::emulator
