// plumb run
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/inputs.h"
#include "cli/open_model.h"
#include "cli/report/terminal.h"
#include "cli/single_run.h"
#include "tasks/inputs/folders.h"
#include "text/strings.h"

namespace plumb::cli {
namespace {

namespace fs = std::filesystem;

bool names_a_png(const std::string& path) { return lower_case(path).ends_with(".png"); }

// Each file's results go to a place of their own, which is named after its path in the folder. The
// suffix stays in that name, because cat.jpg and cat.png may lie side by side.
Arguments arguments_for_file(Arguments arguments, const fs::path& folder, const fs::path& file) {
  arguments.inputs = {file.string()};
  for (std::string* path : {&arguments.output, &arguments.dump, &arguments.draw}) {
    if (!path->empty()) *path = (*path / file.lexically_relative(folder)).string();
  }
  if (!arguments.draw.empty()) arguments.draw += ".png";
  return arguments;
}

// Prints a line of JSON for each file as soon as it is done, and goes on past those that fail.
Outcome<Reply> run_on_folder(const Arguments& arguments, const std::string& folder,
                             const OpenModel& opened, const tasks::DescribedModel& described,
                             tasks::Predictor& predictor) {
  if (names_a_png(arguments.draw)) {
    return refusal("with a folder of inputs, --draw takes a folder for the drawings");
  }
  const std::string results[] = {arguments.output, arguments.dump, arguments.draw};
  PLUMB_TRY_VALUE(listed, tasks::list_inputs(folder, described, arguments.preprocessing, results));
  PLUMB_TRY(predictor.runner());
  complain_of_skipped(listed);
  const auto run_on = [&](const fs::path& file) -> Outcome<Reply> {
    PLUMB_TRY(tasks::check_listed_file(file));
    return run_on_files(arguments_for_file(arguments, folder, file), opened, described, predictor,
                        false);
  };
  ProgressBar progress(listed.files.size());
  std::int64_t failures = 0;
  for (const fs::path& file : listed.files) {
    const Outcome<Reply> reply = run_on(file);
    Json::Object line = reply ? reply->json : Json::Object{{"error", reply.error().message()}};
    line.insert(line.begin(), {"file", file.string()});
    progress.erase();
    PLUMB_TRY(print(Json(line).line() + "\n"));
    if (!reply) {
      ++failures;
      complain(reply.error().message());
    }
    progress.advance();
  }
  Reply reply = {.is_printed = true};
  if (failures != 0) {
    reply.failure =
        concat(grouped(failures), " of ", counted(std::ssize(listed.files), "file"), " failed");
  }
  return reply;
}

}  // namespace

Outcome<Reply> run_command(const Arguments& arguments) {
  PLUMB_TRY_VALUE(opened, open_model(arguments));
  const tasks::DescribedModel described = opened.described();
  PLUMB_TRY_VALUE(options, reading_options(arguments, described.outputs));
  PLUMB_TRY_VALUE(predictor, tasks::Predictor::create(described, opened.compiled, options));
  PLUMB_TRY_VALUE(folder, find_input_folder(described.inputs, arguments.inputs));
  if (folder) return run_on_folder(arguments, *folder, opened, described, predictor);
  if (!arguments.draw.empty() && !names_a_png(arguments.draw)) {
    return refusal("--draw writes a PNG file, so its name must end in .png");
  }
  return run_on_files(arguments, opened, described, predictor, true);
}

}  // namespace plumb::cli
