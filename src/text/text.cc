#include "text/text.h"

#include <cstdio>

namespace plumb::inline text {

std::string text_of(const Shape& shape) { return shape.rank() == 0 ? "scalar" : join(shape, "x"); }

std::string text_of(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%g", number);
  return text;
}

std::string fixed(double number, int decimals) {
  char text[64];
  std::snprintf(text, sizeof text, "%.*f", decimals, number);
  return text;
}

std::string percent(double part, double whole) {
  return fixed(whole > 0 ? 100 * part / whole : 0, 1) + "%";
}

std::string grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return concat(grouped(count), " ", noun, count == 1 ? "" : plural);
}

std::string describe_type(const TensorInfo& tensor) {
  std::string text = concat(tensor.type, " ", tensor.shape);
  if (tensor.scale != 0)
    text += concat(", scale ", tensor.scale, ", zero point ", tensor.zero_point);
  return text;
}

}  // namespace plumb::inline text
