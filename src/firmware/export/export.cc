#include "firmware/export/export.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/target.h"
#include "firmware/codegen/codegen.h"
#include "firmware/export/export_sources.h"

namespace plumb::firmware {
namespace {

Outcome<> check_exportable(const Program& program) {
  if (program.target != Target::portable && program.target != Target::reference &&
      !is_microcontroller(program.target)) {
    return refusal(
        "there is no firmware for ", program.target,
        "; give --target cortex-m4, cortex-m7, cortex-m55, or portable for any other CPU");
  }
  if (program.threads != 1) return refusal("firmware runs on one thread, not ", program.threads);
  return {};
}

NeededSources sources_of(const Program& program) {
  NeededSources sources;
  sources.add("firmware/runtime/steps.h");
  for (const Layer& layer : program.layers) {
    sources.add(layer.kernel.source);
    if (layer.family == table::FamilyId::deferred_pack) sources.add_packing_support();
  }
  return sources;
}

// With relative includes a build needs no search path, and never takes another export's header.
std::string with_relative_includes(std::string_view path, std::string_view text) {
  std::string upward;
  for (const char letter : path) upward += letter == '/' ? "../" : "";
  std::string result;
  const char* copied = text.data();
  for (const std::string_view included : included_paths(text)) {
    result.append(copied, included.data()).append(upward);
    copied = included.data();
  }
  return result.append(copied, text.data() + text.size());
}

std::string private_namespace(const std::string& name) {
  return concat("// Keeps these kernels apart from another model's.\n#define plumb ", name,
                "_plumb\n\n");
}

// A clear message in place of undefined symbols or wrong results.
std::string core_check(Target target) {
  const std::string byte_order =
      "#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
      "#error \"This model is packed for little-endian CPUs.\"\n#endif\n";
  if (!is_microcontroller(target)) return byte_order + "\n";
  return concat(byte_order, "#if __ARM_ARCH_PROFILE != 'M' || !defined(",
                target == Target::cortex_m55 ? "__ARM_FEATURE_MVE" : "__ARM_FEATURE_DSP",
                ")\n#error \"This model was exported for ", target,
                ". Compile it for that core, or export it with --target portable.\"\n#endif\n\n");
}

std::string cmake_file(const std::string& name, const SourceFiles& files) {
  std::string sources;
  for (const auto& [path, text] : files) {
    if (path.ends_with(".cc")) sources += concat("\n  ", path);
  }
  return concat(
      "# Use it with add_subdirectory(<this folder>) and target_link_libraries(<firmware> PRIVATE ",
      name, ").\ncmake_minimum_required(VERSION 3.15...3.25)\nproject(", name,
      " LANGUAGES CXX)\n\n", "add_library(", name, " STATIC", sources, ")\n",
      "target_include_directories(", name, " INTERFACE .)\n", "target_compile_features(", name,
      " PRIVATE cxx_std_20)\ntarget_link_libraries(", name, " PRIVATE m)\n",
      "# Warnings are off, so that neither the firmware's rules nor a newer compiler stop it.\n",
      "target_compile_options(", name, " PRIVATE -w\n  ", join(kFirmwareFlags, " "), ")\n");
}

}  // namespace

Outcome<SourceFiles> export_model(const runtime::CompiledModel& model, const std::string& name) {
  const Program& program = model.program;
  PLUMB_TRY(check_exportable(program));
  const NeededSources sources = sources_of(program);

  SourceFiles files;
  const std::string prelude = private_namespace(name);
  for (const auto& [path, text] : sources.texts()) {
    files[concat("src/", path)] =
        concat("// Part of Plumb, under the Apache License 2.0.\n\n",
               path.ends_with(".cc") ? prelude : "", with_relative_includes(path, text));
  }
  files[name + ".h"] = firmware_header(name, program, model.inputs, model.outputs);
  files["src/" + name + ".cc"] =
      core_check(program.target) + prelude + firmware_program(name, program);
  files["src/" + name + "_constants.cc"] = firmware_constants(name, program);
  files["CMakeLists.txt"] = cmake_file(name, files);
  return files;
}

}  // namespace plumb::firmware
