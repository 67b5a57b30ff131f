// The two forms of UTF-8 text in which names are compared. Each is nothing if `text` is not UTF-8.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plumb::tasks {

// Unicode's NFC, in which an accented letter has one encoding. macOS often stores the other.
std::optional<std::string> composed(std::string_view text);

// Also without differences of case, of width, or of invisible characters.
std::optional<std::string> case_folded(std::string_view text);

}  // namespace plumb::tasks
