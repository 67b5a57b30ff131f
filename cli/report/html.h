// Builds HTML and SVG in which text stays text.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

namespace plumb::cli {

// Markup, as opposed to text: a string becomes one only by being escaped.
class Html {
 public:
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  Html() = default;
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}

  static Html element(const char* tag, Attributes attributes, const Html& content = {});

  // `style` is our own CSS.
  static std::string page(const std::string& title, const char* style, const Html& body);

  Html& operator+=(const Html& other);
  friend Html operator+(Html first, const Html& second) { return std::move(first += second); }

 private:
  std::string markup_;
};

}  // namespace plumb::cli
