// Makes text from a user or a model safe to put in C source.
#pragma once

#include <string>
#include <string_view>

namespace plumb::firmware {

// The name closest to `wish` that is safe as a C prefix, a file name and a CMake target.
std::string firmware_name(std::string_view wish);

// Of ASCII letters only, as for a macro.
std::string upper_case(std::string_view text);

// Shortens the text, and replaces whatever could end a comment, splice a line or start a trigraph.
std::string for_comment(std::string_view text);

}  // namespace plumb::firmware
