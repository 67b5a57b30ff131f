// Finds, among the embedded sources, those that some kernels need.
#pragma once

#include <map>
#include <string_view>
#include <vector>

namespace plumb::firmware {

// The paths in a source's #include "..." lines.
std::vector<std::string_view> included_paths(std::string_view text);

// A file needs the headers that it includes and the kernels that it names, and a header needs the
// .cc of its own name. Sources that only validate and pack are left out, unless packers are added.
class NeededSources {
 public:
  using Texts = std::map<std::string_view, std::string_view>;  // By path.

  NeededSources();

  void add(std::string_view path);

  // `name` is space::function, and is defined in kernels/<space>/. False if it is not there.
  bool add_kernel(std::string_view name);

  // For packing as the model runs: the table of the convolutions in kernels/<space>/, with their
  // packers and all that those call.
  void add_packers(std::string_view space);

  [[nodiscard]] const Texts& texts() const { return needed_; }

 private:
  bool add_definition(std::string_view space, std::string_view words);

  Texts all_;
  Texts needed_;
};

}  // namespace plumb::firmware
