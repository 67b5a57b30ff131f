#include "opencl/driver/sources.h"

#include <algorithm>

#include "core/check.h"

namespace plumb::opencl {
namespace {

struct SourceFile {
  std::string_view name;
  std::string_view text;
};

constexpr SourceFile kSourceFiles[] = {
#include "opencl_sources.inc"
};

}  // namespace

std::string source_of(std::string_view file) {
  const SourceFile* const found = std::ranges::find(kSourceFiles, file, &SourceFile::name);
  PLUMB_DCHECK(found != std::end(kSourceFiles));
  constexpr std::string_view kInclude = "#include \"";
  std::string source;
  std::string_view rest = found->text;
  for (std::size_t at = 0; (at = rest.find(kInclude)) != std::string_view::npos;) {
    source += rest.substr(0, at);
    rest.remove_prefix(at + kInclude.size());
    const std::size_t quote = rest.find('"');
    source += source_of("opencl/cl/" + std::string(rest.substr(0, quote)));
    rest.remove_prefix(quote + 1);
  }
  return source += rest;
}

}  // namespace plumb::opencl
