#include "tasks/classes/data_set.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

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

std::vector<fs::path> files_under(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code broken_link;  // Reading it will say so.
    if (is_hidden(entry->path())) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(broken_link)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::string spelling_key(std::string_view name) {
  std::string key = lower_case(trim(name));
  std::ranges::replace(key, '_', ' ');
  return key;
}

using ClassesByKey = std::map<std::string, std::set<std::size_t>>;

// A label answers to its whole line and, less surely, to its parts: "n01440764 tench, Tinca tinca"
// has an identifier and two synonyms.
struct LabelIndex {
  ClassesByKey lines;
  ClassesByKey parts;

  explicit LabelIndex(std::span<const std::string> labels) {
    for (std::size_t index = 0; index < labels.size(); ++index) {
      std::string_view label = labels[index];
      lines[spelling_key(label)].insert(index);
      const std::string_view first_word = split(label, " ").front();
      if (first_word.find_first_of("0123456789") != std::string_view::npos) {
        parts[spelling_key(trim(first_word, ":,"))].insert(index);
        label.remove_prefix(first_word.size());
      }
      for (const std::string_view part : split(label, ",")) parts[spelling_key(part)].insert(index);
    }
  }

  [[nodiscard]] Outcome<std::size_t> find(const std::string& folder) const {
    for (const ClassesByKey* keys : {&lines, &parts}) {
      const auto found = keys->find(spelling_key(folder));
      if (found == keys->end()) continue;
      if (found->second.size() == 1) return *found->second.begin();
      return refusal("the folder '", folder, "' could be any of the classes ",
                     join(found->second, ", "));
    }
    return refusal("the folder '", folder, "' matches no label");
  }
};

Outcome<FolderClasses> match_by_label(std::span<const std::string> folders,
                                      std::span<const std::string> labels) {
  const LabelIndex index(labels);
  FolderClasses matched = {.rule = "each folder's name is a label"};
  for (const std::string& folder : folders) {
    PLUMB_TRY_VALUE(found, index.find(folder));
    matched.classes.push_back(found);
  }
  return matched;
}

Outcome<FolderClasses> match_by_index(std::span<const std::string> folders, std::size_t classes) {
  FolderClasses matched = {.rule = "each folder's name is its class's index"};
  for (const std::string& folder : folders) {
    matched.classes.push_back(parse_digits(folder).value_or(classes));
    if (matched.classes.back() >= classes) {
      return refusal("the folder '", folder, "' is no class: they go from 0 to ", classes - 1);
    }
  }
  return matched;
}

Outcome<FolderClasses> match_by_order(std::size_t folders, std::size_t classes) {
  if (folders != classes) {
    return refusal("there are ", folders, " folders for the model's ", classes,
                   " classes; give --labels, or name each folder by its class's index");
  }
  FolderClasses matched = {std::vector<std::size_t>(classes),
                           "the folders, sorted by name, are the classes in order"};
  std::iota(matched.classes.begin(), matched.classes.end(), 0);
  return matched;
}

}  // namespace

Outcome<std::vector<ClassFolder>> list_class_folders(const fs::path& root) {
  std::vector<ClassFolder> folders;
  std::error_code error;
  for (fs::directory_iterator entry(root, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code broken_link;
    if (is_hidden(entry->path()) || !entry->is_directory(broken_link)) continue;
    folders.push_back({entry->path().filename().string(), files_under(entry->path(), error)});
    if (error) return refusal("cannot list ", entry->path().string(), ": ", error.message());
  }
  if (error) return refusal("cannot list ", root.string(), ": ", error.message());
  if (folders.empty()) return refusal(root.string(), " has no folders; each class needs its own");
  std::ranges::sort(folders, {}, &ClassFolder::name);
  return folders;
}

Outcome<FolderClasses> match_classes(std::span<const std::string> folders,
                                     std::span<const std::string> labels, std::size_t classes) {
  const bool numbered = std::ranges::all_of(
      folders, [](const std::string& folder) { return parse_digits(folder).has_value(); });
  if (!labels.empty()) {
    Outcome<FolderClasses> matched = match_by_label(folders, labels);
    if (matched || !numbered) return matched;
  }
  return numbered ? match_by_index(folders, classes) : match_by_order(folders.size(), classes);
}

}  // namespace plumb::tasks
