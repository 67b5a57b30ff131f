#include "firmware/codegen/literals.h"

#include <charconv>
#include <cmath>
#include <iterator>
#include <string_view>

namespace plumb::firmware {

std::string float_literal(float value) {
  char digits[32];
  // The exponent makes even 0 a valid literal.
  const auto written =
      std::to_chars(std::begin(digits), std::end(digits), std::isfinite(value) ? value : 0,
                    std::chars_format::scientific);
  return std::string(digits, written.ptr) + "f";
}

std::string escaped_bytes(ConstBuffer bytes) {
  constexpr std::size_t kBytesPerLine = 24;  // At four letters each, they fill 100 columns.
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string escaped;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = std::to_integer<std::size_t>(bytes.data()[i]);
    if (i != 0 && i % kBytesPerLine == 0) escaped += "\"\n\"";
    escaped += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
  }
  return escaped;
}

}  // namespace plumb::firmware
