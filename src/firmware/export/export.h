// A model as a source folder that builds alone.
#pragma once

#include <map>
#include <string>

#include "runtime/compile.h"
#include "text/text.h"

namespace plumb::firmware {

// Texts by their path within a folder.
using SourceFiles = std::map<std::string, std::string>;

// What the exported sources are compiled with, in this order, whatever the firmware's build type,
// so that the cost and stack that `bench` states hold. Fast math or contraction would change
// quantized values. Link-time optimization would give one model the assembler macros of another.
inline constexpr const char* kFirmwareFlags[] = {"-O2",
                                                 "-fno-lto",
                                                 "-fno-fast-math",
                                                 "-ffp-contract=off",
                                                 "-fno-math-errno",
                                                 "-fno-exceptions",
                                                 "-fno-rtti",
                                                 "-ffunction-sections",
                                                 "-fdata-sections",
                                                 "-fno-threadsafe-statics",
                                                 "-Wno-psabi"};

// <name>.h, CMakeLists.txt, and under src/ the model and the kernels that it uses. `name` comes
// from firmware_name.
Outcome<SourceFiles> export_model(const runtime::CompiledModel& model, const std::string& name);

}  // namespace plumb::firmware
