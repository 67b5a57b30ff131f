#include "cli/inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <utility>

#include "cli/report/describe.h"
#include "cli/report/terminal.h"
#include "runtime/compile.h"
#include "tasks/inputs/input_file.h"
#include "text/strings.h"

namespace plumb::cli {
namespace {

std::string list_tensors(std::span<const TensorInfo> tensors) {
  std::string text;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    text +=
        concat("\n  ", k, describe_names(tensors[k]), ": ", tensors[k].type, " ", tensors[k].shape);
  }
  return text;
}

// A path may hold an equals sign too, so a file that exists comes first.
bool names_an_input(const std::string& given) {
  std::error_code error;
  return given.find('=') != std::string::npos && !std::filesystem::exists(given, error);
}

// A file for each input.
Outcome<std::vector<std::string>> assign_files(std::span<const TensorInfo> tensors,
                                               std::span<const std::string> given) {
  if (given.size() != tensors.size()) {
    return refusal("the model needs ", counted(std::ssize(tensors), "input"),
                   ", each as -i FILE, but got ", given.size(), ":", list_tensors(tensors));
  }
  std::vector<std::string> files(tensors.size());
  std::vector<std::string> unnamed;
  for (const std::string& word : given) {
    if (!names_an_input(word)) {
      unnamed.push_back(word);
      continue;
    }
    const std::size_t equals = word.find('=');
    PLUMB_TRY_VALUE(position, find_tensor(tensors, "input", word.substr(0, equals)));
    if (!files[position].empty()) return refusal("input ", position, " is given twice");
    files[position] = word.substr(equals + 1);
    if (files[position].empty()) return refusal("'", word, "' names no file");
  }
  auto next = unnamed.begin();
  for (std::string& file : files) {
    if (file.empty()) file = *next++;
  }
  return files;
}

}  // namespace

Outcome<std::size_t> find_tensor(std::span<const TensorInfo> tensors, std::string_view role,
                                 std::string_view key) {
  const std::size_t position =
      runtime::find_tensor(tensors, key).value_or(parse_digits(key).value_or(tensors.size()));
  if (position < tensors.size()) return position;
  return refusal("the model has no ", role, " '", key, "'; it has:", list_tensors(tensors));
}

Outcome<std::vector<std::size_t>> select_outputs(std::span<const TensorInfo> outputs,
                                                 std::span<const std::string> keys) {
  std::vector<std::size_t> positions(keys.empty() ? outputs.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (const std::string& key : keys) {
    PLUMB_TRY_VALUE(position, find_tensor(outputs, "output", key));
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
  return positions;
}

Outcome<tasks::ReadingOptions> reading_options(const Arguments& arguments,
                                               std::span<const TensorInfo> outputs) {
  PLUMB_TRY_VALUE(selected, select_outputs(outputs, arguments.selected));
  return tasks::ReadingOptions{.labels = arguments.labels,
                               .threshold = arguments.threshold,
                               .top = arguments.top,
                               .will_draw = !arguments.draw.empty(),
                               .selected = selected};
}

Outcome<std::optional<std::string>> find_input_folder(std::span<const TensorInfo> tensors,
                                                      std::span<const std::string> given) {
  PLUMB_TRY_VALUE(files, assign_files(tensors, given));
  for (const std::string& file : files) {
    if (std::error_code error; std::filesystem::is_directory(file, error)) return {file};
  }
  return {std::nullopt};
}

void complain_of_skipped(const tasks::InputFolder& folder) {
  if (folder.skipped.empty()) return;
  complain(concat("skipped ", counted(std::ssize(folder.skipped), "file"),
                  " that the model cannot take, ", folder.skipped.size() == 1 ? "" : "such as ",
                  folder.skipped[0].string()));
}

Outcome<Inputs> read_inputs(const tasks::DescribedModel& model, std::span<const std::string> given,
                            const tasks::Preprocessing& preprocessing,
                            const analysis::Sequence& sequence) {
  PLUMB_TRY_VALUE(stacked, sequence.stacked(model.inputs));
  PLUMB_TRY_VALUE(files, assign_files(model.inputs, given));
  std::map<std::string, SharedBytes> contents;
  Inputs inputs;
  for (std::size_t k = 0; k < files.size(); ++k) {
    if (!contents.contains(files[k])) {
      PLUMB_TRY_VALUE(read, runtime::read_file(files[k]));
      contents[files[k]] = read;
    }
    Outcome<tasks::InputValue> value =
        tasks::decode_input(contents[files[k]], model, k, stacked[k], preprocessing);
    if (!value) {
      return refusal("cannot use ", files[k], " as input ", k, ": ", value.error().message());
    }
    if (!inputs.original.picture) inputs.original = value->original;
    inputs.values.push_back(std::move(value->bytes));
    inputs.origins.push_back({files[k], value->steps});
  }
  if (!inputs.original.picture && preprocessing.concerns_pictures()) {
    return refusal("--mean, --std, --raw-pixels and --bgr apply to pictures, and no input is one");
  }
  if (!inputs.original.recording && preprocessing.sample_rate) {
    return refusal("--sample-rate applies to recordings, and no input is one");
  }
  return inputs;
}

}  // namespace plumb::cli
