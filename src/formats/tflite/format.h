// The two file formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace plumb::formats {

enum class Format : std::uint8_t { tflite, circle };

// Bytes 4 to 7 of a file.
constexpr const char* identifier_of(Format format) {
  return format == Format::tflite ? "TFL3" : "CIR0";
}

constexpr std::optional<Format> format_by_suffix(std::string_view path) {
  if (path.ends_with(".tflite")) return Format::tflite;
  if (path.ends_with(".circle")) return Format::circle;
  return std::nullopt;
}

}  // namespace plumb::formats
