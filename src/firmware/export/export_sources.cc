#include "firmware/export/export_sources.h"

#include <algorithm>
#include <string>

#include "firmware/embedded_sources.h"
#include "text/text.h"

namespace plumb::firmware {
namespace {

// Each piece of `text` that follows an `opening` and ends before the next `closing`.
std::vector<std::string_view> pieces_between(std::string_view text, std::string_view opening,
                                             char closing) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find(opening); at != std::string_view::npos; at = text.find(opening)) {
    text.remove_prefix(at + opening.size());
    pieces.push_back(text.substr(0, text.find(closing)));
  }
  return pieces;
}

// These check, size and pack. Firmware has that done for it, unless a filter is not constant.
bool only_prepares(std::string_view path) {
  return path.ends_with(".cc") && (path.starts_with("core/") || path == "kernels/api/conv.cc");
}

}  // namespace

std::vector<std::string_view> included_paths(std::string_view text) {
  return pieces_between(text, "#include \"", '"');
}

NeededSources::NeededSources() {
  for (const auto& [path, text] : embedded_sources()) all_[path] = text;
}

void NeededSources::add(std::string_view path) {
  const auto found = all_.find(path);
  if (found == all_.end() || !needed_.insert(*found).second) return;
  for (const std::string_view included : included_paths(found->second)) add(included);
  if (path.ends_with(".h")) {
    const std::string definitions = concat(path.substr(0, path.size() - 1), "cc");
    if (!only_prepares(definitions)) add(definitions);
  }
}

void NeededSources::add_packing_support() {
  for (const char* path : {"kernels/api/conv.cc", "core/fixed_point.cc"}) add(path);
}

}  // namespace plumb::firmware
