#include "emulator/object_cache.h"

#include <cstdlib>
#include <functional>
#include <mutex>
#include <set>
#include <utility>

#include "firmware/export/export_sources.h"
#include "platform/files.h"

namespace plumb::emulator {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  const auto path_in = [](const char* variable) {
    const char* const value = std::getenv(variable);
    return fs::path(value == nullptr ? "" : value);
  };
  const fs::path given = path_in("XDG_CACHE_HOME");
  const fs::path parent = given.is_absolute() ? given : path_in("HOME") / ".cache";
  return parent.is_absolute() ? parent / "plumb/objects" : fs::path();
}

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
    : compiler_(std::move(compiler)), folder_(cache_folder()) {}

std::string ObjectCache::key(const firmware::SourceFiles& files, const std::string& source) const {
  std::set<std::string> paths;
  add_with_includes(files, source, paths);
  std::string all = compiler_;
  for (const std::string& path : paths) all += path + files.at(path);
  return concat(fs::path(source).stem().string(), "-", std::hash<std::string>()(all), ".o");
}

bool ObjectCache::fetch(const std::string& key, const fs::path& destination) const {
  std::error_code ignored;
  return !folder_.empty() && fs::copy_file(folder_ / key, destination, ignored);
}

void ObjectCache::keep(const std::string& key, const fs::path& object) const {
  const auto content = runtime::read_file(object);
  if (folder_.empty() || !content || !platform::make_folder(folder_)) return;
  static std::mutex one_writer;  // write_file names its partial file after the process.
  const std::scoped_lock lock(one_writer);
  static_cast<void>(platform::write_file(folder_ / key, content->bytes));
}

}  // namespace plumb::emulator
