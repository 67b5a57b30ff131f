// Makes text from a user or a model safe to put in C source.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace plumb::firmware {

// The name closest to `wish` that is safe as a C prefix, a file name and a CMake target.
std::string firmware_name(std::string_view wish);

// Makes parts of C identifiers that differ from each other, also in upper case.
class DistinctNames {
 public:
  // The letters and digits of `wish`, with a number after them if that is needed.
  std::string take(std::string_view wish);

 private:
  std::set<std::string> taken_;
};

// Of ASCII letters only, as for a macro.
std::string upper_case(std::string_view text);

// Shortens the text, and replaces whatever could end a comment, splice a line or start a trigraph.
std::string for_comment(std::string_view text);

}  // namespace plumb::firmware
