// plumb optimize
#include "analysis/optimize.h"

#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/table.h"
#include "cli/report/terminal.h"
#include "cli/result_files.h"
#include "platform/files.h"
#include "runtime/compile.h"

namespace plumb::cli {
namespace {

Json size_json(const analysis::ModelSize& size) {
  return Json::Object{{"operators", size.operators},
                      {"tensors", size.tensors},
                      {"file_bytes", size.file_bytes},
                      {"arena_bytes", size.arena_bytes ? Json(*size.arena_bytes) : Json()}};
}

std::string compare_sizes(const analysis::ModelSize& before, const analysis::ModelSize& after) {
  const auto row = [&](const char* name, auto field) {
    const auto cell = [](std::optional<std::int64_t> size) { return size ? grouped(*size) : "-"; };
    return Row{name, cell(before.*field), cell(after.*field)};
  };
  return table("lrr", {{"", "before", "after"},
                       row("operators", &analysis::ModelSize::operators),
                       row("tensors", &analysis::ModelSize::tensors),
                       row("file bytes", &analysis::ModelSize::file_bytes),
                       row("arena bytes", &analysis::ModelSize::arena_bytes)});
}

std::string describe_optimized(const analysis::Optimized& result, formats::Format format) {
  std::string text = compare_sizes(result.before, result.after) + "\n";
  for (const std::string& repair : result.repairs) text += concat("Repaired: ", repair, ".\n");
  for (const std::string& note : result.notes) text += concat("Note: ", note, ".\n");
  if (result.plan_table.empty()) return text;
  return concat(text, "Embedded ", result.plan_table, ": ", grouped(result.plan_arena_bytes),
                format == formats::Format::tflite
                    ? " bytes, to which tflite-micro adds its own needs.\n"
                    : " bytes, with the constants that ONE copies there.\n");
}

}  // namespace

Outcome<Reply> optimize_command(const Arguments& arguments) {
  const formats::Format format = *formats::format_by_suffix(arguments.output);
  // Optimizing in place is allowed. Converting through a link would leave a misnamed model.
  if (formats::format_by_suffix(arguments.model).value_or(format) != format) {
    PLUMB_TRY(check_not_an_input(arguments.output, {&arguments.model, 1}));
  }
  PLUMB_TRY_VALUE(source, runtime::read_file(arguments.model));
  const Outcome<analysis::Optimized> result = analysis::optimize(source, format, arguments.options);
  if (!result) return cannot("optimize", arguments.model, result.error());
  PLUMB_TRY(platform::write_file(arguments.output, result->file));
  for (const std::string& warning : result->warnings) complain("warning: " + warning);

  const bool has_plan = !result->plan_table.empty();
  return Reply{concat("Wrote ", arguments.output, "\n\n", describe_optimized(*result, format)),
               {{"model", arguments.model},
                {"output", arguments.output},
                {"before", size_json(result->before)},
                {"after", size_json(result->after)},
                {"plan_table", has_plan ? Json(result->plan_table) : Json()},
                {"plan_arena_bytes", has_plan ? Json(result->plan_arena_bytes) : Json()},
                {"repairs", Json::array_of(result->repairs)},
                {"notes", Json::array_of(result->notes)},
                {"warnings", Json::array_of(result->warnings)}}};
}

}  // namespace plumb::cli
