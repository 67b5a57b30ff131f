#include "emulator/object_cache.h"

#include <set>
#include <utility>

#include "firmware/export/export_sources.h"
#include "platform/files.h"
#include "platform/read_file.h"

namespace plumb::emulator {
namespace {

namespace fs = std::filesystem;

// Includes are looked up beside their source, and in src/.
void add_with_includes(const firmware::SourceFiles& files, const fs::path& source,
                       std::set<std::string>& paths) {
  const auto found = files.find(source.lexically_normal());
  if (found == files.end() || !paths.insert(found->first).second) return;
  for (const std::string_view included : firmware::included_paths(found->second)) {
    add_with_includes(files, source.parent_path() / included, paths);
    add_with_includes(files, fs::path("src") / included, paths);
  }
}

}  // namespace

ObjectCache::ObjectCache(std::string compiler)
    : compiler_(std::move(compiler)), cache_(platform::DiskCache::user_folder("objects")) {}

std::string ObjectCache::key(const firmware::SourceFiles& files, const std::string& source) const {
  std::set<std::string> paths;
  add_with_includes(files, source, paths);
  std::string all = compiler_;
  for (const std::string& path : paths) all += path + files.at(path);
  return all;
}

bool ObjectCache::fetch(const std::string& key, const fs::path& destination) const {
  const std::optional<std::string> object = cache_.find("object", key);
  return object && platform::write_file(destination, *object);
}

void ObjectCache::keep(const std::string& key, const fs::path& object) const {
  const Outcome<platform::AlignedBytes> content = platform::read_file(object);
  if (!content) return;
  cache_.keep("object", key, {reinterpret_cast<const char*>(content->data()), content->size()});
}

}  // namespace plumb::emulator
