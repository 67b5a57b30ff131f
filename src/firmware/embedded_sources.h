// The freestanding sources and the templates. The build copies them into the program, so that an
// installed Plumb can export and emulate without a checkout. cmake/embed_sources.cmake does that.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace plumb::firmware {

struct EmbeddedSource {
  std::string_view path;                       // From src/ or include/, as in "core/bytes.h".
  std::span<const std::string_view> includes;  // The paths of the project's files that it includes.
  // Its includes are made relative, as in "../core/bytes.h". So a firmware's build needs no search
  // path, and never takes a header of another export.
  std::string_view text;
};

std::span<const EmbeddedSource> embedded_sources();

// Null if there is none.
inline const EmbeddedSource* find_embedded_source(std::string_view path) {
  const std::span<const EmbeddedSource> all = embedded_sources();
  const auto found = std::ranges::find(all, path, &EmbeddedSource::path);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace plumb::firmware
