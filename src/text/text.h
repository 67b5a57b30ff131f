// Spells values for people, and builds error messages from them.
//
// Nearly every source includes this header, so it leaves {fmt}, which is slow to compile, to
// text.cc.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"
#include "plumb/load_error.h"

namespace plumb::inline text {

// A value, or an error whose message may be of any length.
template <class T = void>
using Outcome = Result<T, LoadError>;

// How messages and reports spell a value. None of these depends on the locale.
inline std::string text_of(std::string_view text) { return std::string(text); }
inline std::string text_of(DType type) { return name_of(type); }
inline std::string text_of(Target target) { return name_of(target); }
std::string text_of(const Shape& shape);  // As 1x56x56x144.
std::string text_of(double number);       // To six significant digits.
std::string text_of(std::integral auto number) { return std::to_string(number); }

// The parts' texts, one after another.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  ((text += text_of(parts)), ...);
  return text;
}

// Each item's text, as `describe` gives it, with `separator` between them.
template <class Items, class Describe>
std::string join(const Items& items, std::string_view separator, Describe describe) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text += concat(gap, describe(item));
    gap = separator;
  }
  return text;
}

template <class Items>
std::string join(const Items& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return text_of(item); });
}

std::string fixed(double number, int decimals);                  // As 0.250.
std::string percent(double part, double whole);                  // As 12.5%.
std::string grouped(std::int64_t number);                        // As 1,505,280.
std::string counted(std::int64_t count, std::string_view noun);  // As 1 layer, or 2 layers.

// Like `invalid`, but with room for any length, such as a path's.
template <class... Parts>
LoadError refusal(const Parts&... parts) {
  return {ErrorCode::invalid, concat(parts...)};
}

}  // namespace plumb::inline text
