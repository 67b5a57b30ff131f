#include "tasks/classes/data_set.h"

#include <algorithm>
#include <set>
#include <utility>

#include "text/strings.h"

namespace plumb::tasks {
namespace {

namespace fs = std::filesystem;

// Also what macOS leaves in an archive and Windows in a folder.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

// Any other file counts as a picture, so that one in an unknown format is never skipped in silence.
bool is_annotation(const fs::path& path) {
  constexpr std::string_view kSuffixes[] = {".csv", ".json", ".md", ".txt", ".xml", ".xmp"};
  return std::ranges::count(kSuffixes, lower_case(path.extension().string())) != 0;
}

LoadError unlistable(const fs::path& path, const std::error_code& error) {
  return refusal("cannot list ", path.string(), ": ", error.message());
}

// Sorted, so that the same one of two links to a folder is followed on every machine.
Outcome<std::vector<fs::path>> visible_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    if (!is_hidden(entry->path())) entries.push_back(entry->path());
  }
  if (error) return unlistable(folder, error);
  std::ranges::sort(entries);
  return entries;
}

// The folder and all above it, without links. A link to one of them would take in every class.
Outcome<std::set<fs::path>> folder_and_parents(const fs::path& folder) {
  std::error_code error;
  fs::path path = fs::canonical(folder, error);
  if (error) return unlistable(folder, error);
  std::set<fs::path> paths;
  while (paths.insert(path).second) path = path.parent_path();
  return paths;
}

// Adds the class that `top` is the folder of, unless it is among the `visited` folders.
Outcome<> add_class_folder(const fs::path& top, std::set<fs::path> visited, DataSet& data) {
  ClassFolder found = {top.filename().string()};
  for (std::vector pending = {top}; !pending.empty();) {
    const fs::path folder = std::move(pending.back());
    pending.pop_back();
    std::error_code error;
    const bool is_new = visited.insert(fs::canonical(folder, error)).second;
    if (error) return unlistable(folder, error);
    if (!is_new && folder == top) return {};
    if (!is_new) continue;
    PLUMB_TRY_VALUE(entries, visible_entries(folder));
    for (const fs::path& entry : entries) {
      if (fs::is_directory(entry, error)) {
        pending.push_back(entry);
      } else if (is_annotation(entry)) {
        ++data.ignored_files;
      } else {
        found.files.push_back(entry);  // If it is a broken link, reading it will say so.
      }
    }
  }
  std::ranges::sort(found.files);
  data.folders.push_back(std::move(found));
  return {};
}

}  // namespace

Outcome<DataSet> list_data_set(const fs::path& root) {
  PLUMB_TRY_VALUE(entries, visible_entries(root));
  PLUMB_TRY_VALUE(outside, folder_and_parents(root));
  DataSet data;
  for (const fs::path& entry : entries) {
    std::error_code error;
    const bool is_folder = fs::is_directory(entry, error);
    // A broken link may stand for a whole class.
    if (error) return refusal("cannot follow the link ", entry.string(), ": ", error.message());
    if (is_folder) PLUMB_TRY(add_class_folder(entry, outside, data));
    if (!is_folder) ++data.ignored_files;
  }
  if (data.folders.empty())
    return refusal(root.string(), " has no folders; each class needs its own");
  return data;
}

}  // namespace plumb::tasks
