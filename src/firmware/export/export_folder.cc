// The first line of each exported file is a stamp, which names the model and holds a checksum of
// the rest. So a file shows by itself whether an export wrote it, and whether it has been edited
// since. Later releases must recognize the stamp.
#include "firmware/export/export_folder.h"

#include <map>
#include <vector>

#include "core/hash.h"
#include "platform/read_file.h"
#include "platform/replace_folder.h"
#include "text/strings.h"

namespace plumb::firmware {
namespace {

namespace fs = std::filesystem;

std::string stamped(const fs::path& path, const std::string& name, std::string_view text) {
  const std::string stamp =
      concat("Written by `plumb export` for ", name, ". Checksum ", hash_of(text), ".");
  return concat(path.extension() == ".txt" ? "# " + stamp : "/* " + stamp + " */", "\n", text);
}

// Without the carriage returns and byte order mark that Git or an editor may have added. Empty for
// anything but a regular file.
std::string content_of(const fs::path& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error))) return "";
  const Outcome<platform::AlignedBytes> file = platform::read_file(path);
  if (!file) return "";
  std::string text(as_text(*file));
  std::erase(text, '\r');
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

bool is_as_exported(const fs::path& path, const std::string& name, std::string_view content) {
  return content == stamped(path, name, content.substr(content.find('\n') + 1));
}

// The sources that an earlier export wrote, that nobody has edited, and that this one lacks.
std::vector<fs::path> stale_sources(const fs::path& folder, const std::string& name,
                                    const SourceFiles& files) {
  const fs::path sources = folder / "src";
  std::vector<fs::path> stale;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(sources, error), end; entry != end;
       entry.increment(error)) {
    const fs::path path = "src" / entry->path().lexically_relative(sources);
    const bool is_source = path.extension() == ".cc" || path.extension() == ".h";
    if (is_source && !files.contains(path) && is_as_exported(path, name, content_of(*entry))) {
      stale.push_back(path);
    }
  }
  return stale;
}

}  // namespace

Outcome<> write_export(const fs::path& folder, const std::string& name, const SourceFiles& files) {
  // A file that stays the same is left out and keeps its date, so a build does not compile it
  // again.
  std::map<fs::path, std::string> changed;
  for (const auto& [path, file] : files) {
    std::error_code error;
    const bool exists = fs::exists(fs::symlink_status(folder / path, error));
    const std::string old_content = content_of(folder / path);
    if (exists && !is_as_exported(path, name, old_content)) {
      return refusal((folder / path).string(), " exists, and is not as an export of ", name,
                     " left it; move it away, or choose another folder");
    }
    if (std::string content = stamped(path, name, file.text); content != old_content) {
      changed[path] = std::move(content);
    }
  }

  std::vector<platform::FileChange> changes;
  for (const auto& [path, content] : changed) changes.push_back({path, content});
  for (const fs::path& path : stale_sources(folder, name, files)) {
    changes.push_back({path, std::nullopt});
  }
  return platform::replace_folder(folder, changes);
}

}  // namespace plumb::firmware
