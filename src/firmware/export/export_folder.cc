// Writes an export without harming anyone's work. The first line of each file names the model and
// holds a checksum of the rest, so a file shows by itself whether it is still as it was written.
// Later releases must recognize that line.
#include <fstream>
#include <sstream>
#include <vector>

#include "core/hash.h"
#include "firmware/export/export.h"
#include "platform/files.h"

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
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error))) return "";
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text = content.str();
  std::erase(text, '\r');
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

bool is_untouched(const fs::path& path, const std::string& name) {
  const std::string text = content_of(path);
  return text == stamped(path, name, std::string_view(text).substr(text.find('\n') + 1));
}

void remove_stale_files(const fs::path& folder, const std::string& name, const SourceFiles& files) {
  const fs::path sources = folder / "src";
  std::vector<fs::path> stale;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(sources, error), end; entry != end;
       entry.increment(error)) {
    const fs::path path = "src" / entry->path().lexically_relative(sources);
    const bool is_source = path.extension() == ".cc" || path.extension() == ".h";
    if (is_source && !files.contains(path) && is_untouched(folder / path, name)) {
      stale.push_back(path);
    }
  }
  for (fs::path path : stale) {
    // Folders go too, once they are empty.
    while (path != "src" && fs::remove(folder / path, error)) path = path.parent_path();
  }
}

}  // namespace

Outcome<> write_export(const fs::path& folder, const std::string& name, const SourceFiles& files) {
  for (const auto& [path, text] : files) {
    std::error_code error;
    if (fs::exists(fs::symlink_status(folder / path, error)) &&
        !is_untouched(folder / path, name)) {
      return refusal((folder / path).string(), " exists, and is not as an export of ", name,
                     " left it; move it away, or choose another folder");
    }
  }
  for (const auto& [path, text] : files)
    PLUMB_TRY(platform::make_folder((folder / path).parent_path()));
  for (const auto& [path, text] : files) {
    // A file that stays the same keeps its date, so that a build does not compile it again.
    const std::string content = stamped(path, name, text);
    if (content != content_of(folder / path))
      PLUMB_TRY(platform::write_file(folder / path, content));
  }
  remove_stale_files(folder, name, files);
  return {};
}

}  // namespace plumb::firmware
