// Finds, among the embedded sources, those that some kernels need.
#pragma once

#include <map>
#include <string_view>
#include <vector>

namespace plumb::firmware {

// The paths in a source's #include "..." lines.
std::vector<std::string_view> included_paths(std::string_view text);

// A file needs the headers that it includes, and a header needs the .cc of its own name. Sources
// that only validate and pack are left out, unless packers are added.
class NeededSources {
 public:
  using Texts = std::map<std::string_view, std::string_view>;  // By path.

  NeededSources();

  void add(std::string_view path);

  // What the packers call, for packing as the model runs.
  void add_packing_support();

  [[nodiscard]] const Texts& texts() const { return needed_; }

 private:
  Texts all_;
  Texts needed_;
};

}  // namespace plumb::firmware
