// A Program's packed constants, as one string literal.
#include "firmware/codegen/codegen.h"
#include "firmware/codegen/fill_template.h"

namespace plumb::firmware {

std::string firmware_constants(const std::string& name, const Program& program) {
  constexpr std::size_t kBytesPerLine = 24;  // At four letters each, they fill 100 columns.
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string escaped;
  for (std::size_t i = 0; i < program.constants.size(); ++i) {
    const auto byte = std::to_integer<std::size_t>(program.constants.data()[i]);
    if (i != 0 && i % kBytesPerLine == 0) escaped += "\"\n\"";
    escaped += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
  }
  return fill_template("constants.cc.in", fmt::arg("name", name),
                       fmt::arg("alignment", kFirmwareAlignment),
                       fmt::arg("escaped_bytes", escaped));
}

}  // namespace plumb::firmware
