// A folder of source, in memory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "firmware/embedded_sources.h"

namespace plumb::firmware {

struct SourceFile {
  std::string text = {};
  std::vector<std::string> includes = {};  // The paths in the folder that it includes directly.
};

// By path in the folder.
using SourceFiles = std::map<std::string, SourceFile>;

// Puts an embedded source at src/<its path>, with `heading` before its text.
void add_embedded_source(const EmbeddedSource& source, std::string_view heading,
                         SourceFiles& files);

// The paths of the files that are compiled, as opposed to included.
std::vector<std::string> translation_units(const SourceFiles& files);

}  // namespace plumb::firmware
