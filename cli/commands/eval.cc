// plumb eval
#include <algorithm>
#include <chrono>

#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/describe.h"
#include "cli/report/table.h"
#include "cli/report/terminal.h"
#include "platform/threads.h"
#include "tasks/classes/accuracy.h"
#include "tasks/classes/data_set.h"
#include "tasks/classes/folder_classes.h"
#include "tasks/classes/ranking.h"
#include "tasks/classes/score_outputs.h"

namespace plumb::cli {
namespace {

// An unreadable picture counts as wrong, so that losing pictures can never raise the accuracy.
struct Tally {
  std::int64_t pictures;
  std::int64_t top1 = 0;
  std::int64_t top5 = 0;

  explicit Tally(std::span<const tasks::Verdict> verdicts) : pictures(std::ssize(verdicts)) {
    for (const tasks::Verdict& verdict : verdicts) {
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

// The data set, with a class for each picture.
struct TestSet {
  std::vector<tasks::ClassFolder> folders = {};
  tasks::FolderClasses matched = {};
  std::vector<std::string> steps = {};        // How the classes were found, for people.
  std::vector<tasks::Example> examples = {};  // Folder after folder.

  // Splits the verdicts on all the examples.
  [[nodiscard]] std::vector<std::span<const tasks::Verdict>> by_folder(
      std::span<const tasks::Verdict> verdicts) const {
    std::vector<std::span<const tasks::Verdict>> parts;
    for (const tasks::ClassFolder& folder : folders) {
      parts.push_back(verdicts.first(folder.files.size()));
      verdicts = verdicts.subspan(folder.files.size());
    }
    return parts;
  }
};

Outcome<tasks::Classifier> open_classifier(const Arguments& arguments,
                                           const tasks::DescribedModel& model,
                                           const runtime::SharedModel& compiled) {
  if (model.inputs.size() != 1) {
    return refusal("eval needs a model with one input, but this has ", model.inputs.size());
  }
  PLUMB_TRY_VALUE(selected, select_outputs(model.outputs, arguments.selected));
  PLUMB_TRY_VALUE(output, tasks::find_classifier(model, selected));
  PLUMB_TRY_VALUE(input, tasks::PictureInput::create(model, 0, arguments.preprocessing));
  return tasks::Classifier{compiled, input, output};
}

Outcome<TestSet> open_test_set(const Arguments& arguments, const tasks::DescribedModel& model,
                               std::size_t output) {
  const std::size_t count = tasks::class_count(model.outputs[output]);
  PLUMB_TRY_VALUE(labels, tasks::find_labels(model, arguments.labels, output, count));
  PLUMB_TRY_VALUE(listed, tasks::list_data_set(arguments.folder));
  std::vector<std::string> names(listed.folders.size());
  std::ranges::transform(listed.folders, names.begin(), &tasks::ClassFolder::name);
  const tasks::ModelClasses classes = {count, labels.names,
                                       !arguments.labels.is_given() && !labels.names.empty()};
  PLUMB_TRY_VALUE(matched, tasks::match_classes(names, classes, arguments.class_offset));
  TestSet data = {std::move(listed.folders), matched, labels.notes};
  data.steps.push_back(matched.rule);
  if (listed.ignored_files != 0) {
    data.steps.push_back(concat("ignored ", counted(listed.ignored_files, "file"),
                                ": notes, annotations, and any outside the classes' folders"));
  }
  for (std::size_t i = 0; i < data.folders.size(); ++i) {
    for (const auto& file : data.folders[i].files)
      data.examples.push_back({file, matched.classes[i]});
  }
  if (data.examples.empty()) return refusal("the folders in ", arguments.folder, " are empty");
  return data;
}

Outcome<> check_matching(const TestSet& data, std::span<const tasks::Verdict> verdicts) {
  std::vector<std::vector<std::size_t>> answers;
  for (const std::span<const tasks::Verdict> folder : data.by_folder(verdicts)) {
    answers.emplace_back();
    for (const tasks::Verdict& verdict : folder) {
      if (verdict.problem.empty()) answers.back().push_back(verdict.answer);
    }
  }
  return tasks::check_against_answers(data.matched, answers);
}

Outcome<std::vector<tasks::Verdict>> classify_with_progress(const tasks::Classifier& classifier,
                                                            const TestSet& data,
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
                   const TestSet& data, Reply& reply) {
  std::vector<std::string> steps = data.steps;
  steps.emplace_back("resized whole pictures, bilinear");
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
  if (!problems.empty())
    rows.push_back({"unreadable", grouped(std::ssize(problems)), "counted as wrong"});
  reply.text += "\n" + table("lrl", rows);
  for (const auto& member : tally.json()) reply.json.push_back(member);
  reply.json.insert(reply.json.end(), {{"unreadable", problems.size()}, {"problems", problems}});
  if (std::ssize(problems) == tally.pictures) {
    reply.failure = "no picture could be read";
  } else if (!problems.empty()) {
    reply.failure = concat(grouped(std::ssize(problems)), " of ",
                           counted(tally.pictures, "picture"), " could not be read");
  }
}

Json folders_json(const TestSet& data, std::span<const tasks::Verdict> verdicts) {
  Json::Array described;
  const auto parts = data.by_folder(verdicts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Json::Object json = Tally(parts[i]).json();
    json.insert(json.begin(),
                {{"folder", data.folders[i].name}, {"class", data.matched.classes[i]}});
    described.emplace_back(json);
  }
  return described;
}

}  // namespace

Outcome<Reply> eval_command(const Arguments& arguments) {
  PLUMB_TRY_VALUE(opened, open_model(arguments));
  const tasks::DescribedModel model = opened.described();
  PLUMB_TRY_VALUE(classifier, open_classifier(arguments, model, opened.compiled));
  PLUMB_TRY_VALUE(data, open_test_set(arguments, model, classifier.output));
  const std::size_t workers =
      std::clamp<std::size_t>(arguments.workers != 0 ? arguments.workers : platform::usable_cores(),
                              1, data.examples.size());

  const auto start = std::chrono::steady_clock::now();
  PLUMB_TRY_VALUE(verdicts, classify_with_progress(classifier, data, workers));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  PLUMB_TRY(check_matching(data, verdicts));

  Reply reply =
      heading(arguments.model, opened.compiled->program.target, static_cast<int>(workers));
  report_method(arguments, classifier, data, reply);
  report_accuracy(verdicts, reply);
  reply.text += concat("\nTook ", fixed(time.count(), 2), " s.\n");
  reply.json.insert(reply.json.end(),
                    {{"seconds", time.count()}, {"classes", folders_json(data, verdicts)}});
  return reply;
}

}  // namespace plumb::cli
