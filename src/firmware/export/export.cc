#include "firmware/export/export.h"

#include "core/target.h"
#include "firmware/codegen/codegen.h"
#include "firmware/export/export_sources.h"

namespace plumb::firmware {
namespace {

constexpr std::string_view kLicenseLine = "// Part of Plumb, under the Apache License 2.0.\n\n";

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

// Appends the places of embedded sources in an export to `paths`.
std::vector<std::string> under_src(std::vector<std::string> paths,
                                   std::span<const std::string> embedded) {
  for (const std::string& path : embedded) paths.push_back("src/" + path);
  return paths;
}

}  // namespace

Outcome<SourceFiles> export_model(const runtime::CompiledModel& model, const std::string& name) {
  const Program& program = model.program;
  PLUMB_TRY(check_exportable(program));
  PLUMB_TRY_VALUE(sources, needed_sources(program));

  SourceFiles files;
  const std::string prelude = concat(kLicenseLine, firmware_prelude(name), "\n");
  for (const EmbeddedSource* source : sources) {
    add_embedded_source(*source, source->path.ends_with(".cc") ? prelude : kLicenseLine, files);
  }
  const std::string header = name + ".h";
  files[header] = {firmware_header(name, model), under_src({}, header_includes(program))};
  files[concat("src/", name, ".cc")] = {firmware_program(name, model),
                                        under_src({header}, program_includes(program))};
  files[constants_path(name)] = {firmware_constants(name, program)};
  files["CMakeLists.txt"] = {firmware_cmake_lists(name, translation_units(files))};
  return files;
}

std::string constants_path(const std::string& name) {
  return concat("src/", name, "_constants.cc");
}

}  // namespace plumb::firmware
