// How an export is compiled: what its CMake target asks for, and what its sources insist on in any
// other build.
#include "firmware/codegen/codegen.h"
#include "firmware/codegen/fill_template.h"

namespace plumb::firmware {

std::string firmware_prelude(const std::string& name) {
  return fill_template("prelude.cc.in", fmt::arg("name", name));
}

std::string firmware_cmake_lists(const std::string& name, std::span<const std::string> sources) {
  return fill_template("CMakeLists.txt.in", fmt::arg("name", name),
                       fmt::arg("sources", join(sources, "\n  ")),
                       fmt::arg("flags", join(kFirmwareFlags, " ")));
}

}  // namespace plumb::firmware
