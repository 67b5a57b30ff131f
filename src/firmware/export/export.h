// A model as a source folder that builds alone.
#pragma once

#include <string>

#include "firmware/source_files.h"
#include "runtime/compile.h"
#include "text/text.h"

namespace plumb::firmware {

// <name>.h, CMakeLists.txt, and under src/ the model and the kernels that it uses. `name` comes
// from firmware_name.
Outcome<SourceFiles> export_model(const runtime::CompiledModel& model, const std::string& name);

// Where an export has its model's constants.
std::string constants_path(const std::string& name);

}  // namespace plumb::firmware
