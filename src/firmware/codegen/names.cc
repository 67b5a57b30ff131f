#include "firmware/codegen/names.h"

#include "text/text.h"

namespace plumb::firmware {
namespace {

// The names that are built from a model's, such as NAME_INPUT_0_BYTES, stay readable.
constexpr std::size_t kMaxNameLength = 48;
// A comment stays on one line of an editor.
constexpr std::size_t kMaxCommentLength = 80;

// As <name>.h these would hide a header of the C library or of most firmware, or else CMake
// reserves them. Some file systems ignore case.
constexpr std::string_view kTakenNames =
    " all all_build alloca assert c clean complex cpuid ctype debug edit_cache endian errno fcntl"
    " features fenv float general help install inttypes limits locale m main malloc math memory"
    " newlib optimized package pthread rebuild_cache reent sched setjmp signal stdalign stdarg"
    " stdatomic stdbool stddef stdint stdio stdlib string strings test tgmath threads time uchar"
    " unistd wchar wctype zero_check ";

bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_ascii_alphanumeric(char c) { return is_ascii_letter(c) || (c >= '0' && c <= '9'); }

bool is_taken(std::string_view name) {
  return upper_case(kTakenNames).find(upper_case(concat(" ", name, " "))) != std::string::npos;
}

// Underscores stand for all else, but only between letters and digits.
std::string letters_and_digits(std::string_view wish) {
  std::string name;
  for (const char c : wish.substr(0, kMaxNameLength)) {
    if (is_ascii_alphanumeric(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

}  // namespace

std::string DistinctNames::take(std::string_view wish) {
  const std::string plain = letters_and_digits(wish);
  const std::string stem = plain.empty() ? "unnamed" : plain;
  std::string name = stem;
  for (int number = 2; !taken_.insert(upper_case(name)).second; ++number) {
    name = concat(stem, "_", number);
  }
  return name;
}

std::string firmware_name(std::string_view wish) {
  const std::string name = letters_and_digits(wish);
  if (name.empty()) return "model";
  return is_ascii_letter(name[0]) && !is_taken(name) ? name : "model_" + name;
}

std::string upper_case(std::string_view text) {
  std::string raised(text);
  for (char& c : raised) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return raised;
}

std::string for_comment(std::string_view text) {
  constexpr std::string_view kHarmless = " _-./:;,";
  std::string safe(text.substr(0, kMaxCommentLength));
  for (char& c : safe) {
    if (!is_ascii_alphanumeric(c) && kHarmless.find(c) == std::string_view::npos) c = '_';
  }
  return safe;
}

}  // namespace plumb::firmware
