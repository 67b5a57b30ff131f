#include "cli/report/html.h"

#include <string_view>

#include "text/text.h"

namespace plumb::cli {

Html::Html(const std::string& text) {
  for (const char letter : text) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      markup_ += letter;
    } else {
      markup_ += concat("&#", int{letter}, ";");
    }
  }
}

Html Html::element(const char* tag, Attributes attributes, const Html& content) {
  Html html;
  html.markup_ = concat("<", tag);
  for (const auto& [name, value] : attributes) {
    html.markup_ += concat(" ", name, "=\"", Html(value).markup_, "\"");
  }
  html.markup_ += concat(">", content.markup_, "</", tag, ">");
  return html;
}

std::string Html::page(const std::string& title, const char* style, const Html& body) {
  return concat(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)",
                element("title", {}, title).markup_, "\n<style>", style, "</style>\n",
                element("body", {}, body).markup_, "\n</html>\n");
}

Html& Html::operator+=(const Html& other) {
  markup_ += other.markup_;
  return *this;
}

}  // namespace plumb::cli
