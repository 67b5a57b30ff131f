#include "firmware/export/export_sources.h"

#include <algorithm>
#include <string>

#include "firmware/export/embedded_sources.h"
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
    return;
  }
  for (const std::string_view words : pieces_between(found->second, "_KERNEL(", ')')) {
    const std::size_t comma = words.find(", ");
    add_kernel(concat(words.substr(0, comma), "::", words.substr(comma + 2)));
  }
}

bool NeededSources::add_kernel(std::string_view name) {
  const std::size_t gap = name.find("::");
  return add_definition(name.substr(0, gap), concat("\nvoid ", name.substr(gap + 2), "("));
}

void NeededSources::add_packers(std::string_view space) {
  add_definition(space, " conv_kernels() {");
  for (const auto& [path, text] : all_) {
    if (only_prepares(path)) add(path);
  }
}

bool NeededSources::add_definition(std::string_view space, std::string_view words) {
  const std::string folder = space == "conv" ? "conv/" : concat("kernels/", space, "/");
  const auto found = std::ranges::find_if(all_, [&](const auto& source) {
    return source.first.starts_with(folder) && source.first.ends_with(".cc") &&
           source.second.find(words) != std::string_view::npos;
  });
  if (found == all_.end()) return false;
  add(found->first);
  return true;
}

}  // namespace plumb::firmware
