// plumb eval
#include <algorithm>
#include <chrono>
#include <thread>

#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/describe.h"
#include "cli/report/table.h"
#include "cli/report/terminal.h"
#include "tasks/classes/accuracy.h"
#include "tasks/classes/data_set.h"
#include "tasks/classes/labels.h"
#include "tasks/classes/ranking.h"

namespace plumb::cli {
namespace {

struct Tally {
  std::int64_t pictures = 0;  // Those that could be read.
  std::int64_t top1 = 0;
  std::int64_t top5 = 0;

  explicit Tally(std::span<const tasks::Verdict> verdicts) {
    for (const tasks::Verdict& verdict : verdicts) {
      pictures += verdict.problem.empty() ? 1 : 0;
      top1 += verdict.top1 ? 1 : 0;
      top5 += verdict.top5 ? 1 : 0;
    }
  }

  [[nodiscard]] double share(std::int64_t right) const {
    return pictures == 0 ? 0 : static_cast<double>(right) / static_cast<double>(pictures);
  }

  [[nodiscard]] Row row(const char* name, std::int64_t right) const {
    return {name, fixed(100 * share(right), 2) + "%",
            concat(grouped(right), " of ", counted(pictures, "picture"))};
  }

  [[nodiscard]] Json::Object json() const {
    return {{"pictures", pictures},
            {"top1_correct", top1},
            {"top5_correct", top5},
            {"top1", share(top1)},
            {"top5", share(top5)}};
  }
};

struct DataSet {
  std::vector<tasks::ClassFolder> folders = {};
  tasks::FolderClasses matched = {};
  std::string labels_note = {};
  std::vector<tasks::Example> examples = {};  // Folder after folder.
};

Outcome<tasks::Classifier> open_classifier(const Arguments& arguments) {
  PLUMB_TRY_VALUE(opened, open_model(arguments));
  const runtime::CompiledModel& model = *opened.compiled;
  if (model.inputs.size() != 1) {
    return refusal("eval needs a model with one input, but this has ", model.inputs.size());
  }
  PLUMB_TRY_VALUE(selected, select_outputs(model.outputs, arguments.selected));
  PLUMB_TRY_VALUE(output, tasks::find_classifier(model.outputs, selected));
  PLUMB_TRY_VALUE(input, tasks::PictureInput::create(model.inputs[0], arguments.preprocessing));
  return tasks::Classifier{opened.compiled, input, output};
}

Outcome<DataSet> open_data_set(const Arguments& arguments, std::size_t classes) {
  PLUMB_TRY_VALUE(labels, arguments.labels.empty() ? tasks::Labels{}
                                                   : tasks::read_labels(arguments.labels, classes));
  PLUMB_TRY_VALUE(folders, tasks::list_class_folders(arguments.folder));
  std::vector<std::string> names(folders.size());
  std::ranges::transform(folders, names.begin(), &tasks::ClassFolder::name);
  PLUMB_TRY_VALUE(matched, tasks::match_classes(names, labels.names, classes));
  DataSet data = {folders, matched, labels.note};
  for (std::size_t i = 0; i < folders.size(); ++i) {
    for (const auto& file : folders[i].files) data.examples.push_back({file, matched.classes[i]});
  }
  if (data.examples.empty()) return refusal("the folders in ", arguments.folder, " are empty");
  return data;
}

Outcome<std::vector<tasks::Verdict>> classify_with_progress(const tasks::Classifier& classifier,
                                                            const DataSet& data,
                                                            std::size_t workers) {
  ProgressBar progress(data.examples.size());
  return tasks::classify_all(classifier, data.examples, workers,
                             [&](const tasks::Verdict& verdict) {
                               if (!verdict.problem.empty()) {
                                 progress.erase();
                                 complain(verdict.problem);
                               }
                               progress.advance();
                             });
}

void report_method(const Arguments& arguments, const tasks::Classifier& classifier,
                   const DataSet& data, Reply& reply) {
  std::vector<std::string> steps = {data.matched.rule, "resized whole pictures, bilinear"};
  if (!data.labels_note.empty()) steps.insert(steps.begin(), data.labels_note);
  steps.insert(steps.end(), classifier.input.common_steps().begin(),
               classifier.input.common_steps().end());
  reply.text +=
      concat(arguments.folder, ": ", counted(std::ssize(data.examples), "file"), " in ",
             counted(std::ssize(data.folders), "folder"), "\n  - ", join(steps, "\n  - "), "\n");
  reply.json.emplace_back("method", Json::array_of(steps));
}

void report_accuracy(std::span<const tasks::Verdict> verdicts, Reply& reply) {
  const Tally tally(verdicts);
  Json::Array problems;
  for (const tasks::Verdict& verdict : verdicts) {
    if (!verdict.problem.empty()) problems.emplace_back(verdict.problem);
  }
  std::vector<Row> rows = {tally.row("top-1", tally.top1), tally.row("top-5", tally.top5)};
  if (!problems.empty()) rows.push_back({"unreadable", grouped(std::ssize(problems)), "left out"});
  reply.text += "\n" + table("lrl", rows);
  for (const auto& member : tally.json()) reply.json.push_back(member);
  reply.json.insert(reply.json.end(), {{"unreadable", problems.size()}, {"problems", problems}});
  if (tally.pictures == 0) reply.failure = "no picture could be read";
}

Json folders_json(const DataSet& data, std::span<const tasks::Verdict> verdicts) {
  Json::Array described;
  for (std::size_t i = 0; i < data.folders.size(); ++i) {
    const tasks::ClassFolder& folder = data.folders[i];
    Json::Object json = Tally(verdicts.first(folder.files.size())).json();
    json.insert(json.begin(), {{"folder", folder.name}, {"class", data.matched.classes[i]}});
    described.emplace_back(json);
    verdicts = verdicts.subspan(folder.files.size());
  }
  return described;
}

}  // namespace

Outcome<Reply> eval_command(const Arguments& arguments) {
  PLUMB_TRY_VALUE(classifier, open_classifier(arguments));
  const runtime::CompiledModel& model = *classifier.model;
  PLUMB_TRY_VALUE(data,
                  open_data_set(arguments, tasks::class_count(model.outputs[classifier.output])));
  const std::size_t workers = std::clamp<std::size_t>(
      arguments.workers != 0 ? arguments.workers : std::thread::hardware_concurrency(), 1,
      data.examples.size());

  const auto start = std::chrono::steady_clock::now();
  PLUMB_TRY_VALUE(verdicts, classify_with_progress(classifier, data, workers));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  Reply reply = heading(arguments.model, model.program.target, static_cast<int>(workers));
  report_method(arguments, classifier, data, reply);
  report_accuracy(verdicts, reply);
  reply.text += concat("\nTook ", fixed(time.count(), 2), " s.\n");
  reply.json.insert(reply.json.end(),
                    {{"seconds", time.count()}, {"classes", folders_json(data, verdicts)}});
  return reply;
}

}  // namespace plumb::cli
