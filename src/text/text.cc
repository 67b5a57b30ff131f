#include "text/text.h"

#include <fmt/format.h>

namespace plumb::inline text {

std::string text_of(const Shape& shape) { return shape.rank() == 0 ? "scalar" : join(shape, "x"); }

std::string text_of(double number) { return fmt::format("{:g}", number); }

std::string fixed(double number, int decimals) { return fmt::format("{:.{}f}", number, decimals); }

std::string percent(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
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

}  // namespace plumb::inline text
