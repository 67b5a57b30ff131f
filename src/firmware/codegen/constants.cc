// A Program's packed constants, as one string literal.
#include "firmware/codegen/codegen.h"
#include "firmware/codegen/fill_template.h"
#include "firmware/codegen/literals.h"

namespace plumb::firmware {

std::string firmware_constants(const std::string& name, const Program& program) {
  return fill_template("constants.cc.in", fmt::arg("name", name),
                       fmt::arg("alignment", kFirmwareAlignment),
                       fmt::arg("escaped_bytes", escaped_bytes(program.constants)));
}

}  // namespace plumb::firmware
