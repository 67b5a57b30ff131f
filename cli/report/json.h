// An immutable JSON value. It keeps nlohmann/json, which is slow to compile, in one source file.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace plumb::cli {

class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<const char*, Json>>;

  Json();  // null.
  Json(bool value);
  Json(std::int64_t value);
  Json(double value);  // null, unless it is finite.
  Json(const std::string& value);
  Json(const Array& items);
  Json(const Object& members);
  Json(const char* value) : Json(std::string(value)) {}
  Json(std::integral auto value) : Json(static_cast<std::int64_t>(value)) {}

  // null, if it is empty.
  static Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

  template <class Items>
  static Json array_of(const Items& items) {
    return Array(std::begin(items), std::end(items));
  }

  // Both are ASCII, whatever bytes the strings hold.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string line() const;

 private:
  struct Value;
  std::shared_ptr<const Value> value_;
};

}  // namespace plumb::cli
