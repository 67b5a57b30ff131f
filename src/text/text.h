// Words and numbers for people, and the failures made of them.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"
#include "plumb/model.h"

namespace plumb::inline text {

template <class T = void>
using Outcome = Result<T, LoadError>;

inline std::string text_of(std::string_view text) { return std::string(text); }
inline std::string text_of(DType type) { return name_of(type); }
inline std::string text_of(Target target) { return name_of(target); }
std::string text_of(const Shape& shape);  // As 1x56x56x144.
std::string text_of(double number);       // To six significant digits.
std::string text_of(std::integral auto number) { return std::to_string(number); }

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

std::string fixed(double number, int decimals);
std::string percent(double part, double whole);                  // As 12.5%.
std::string grouped(std::int64_t number);                        // As 1,505,280.
std::string counted(std::int64_t count, std::string_view noun);  // As 1 layer, or 2 layers.

// As in "int8 1x49x10x1, scale 0.5847, zero point 83".
std::string describe_type(const TensorInfo& tensor);

// Like `invalid`, but with room for any length, such as a path's.
template <class... Parts>
LoadError refusal(const Parts&... parts) {
  return {ErrorCode::invalid, concat(parts...)};
}

}  // namespace plumb::inline text
