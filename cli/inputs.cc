#include "cli/inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <utility>

#include "cli/report/describe.h"
#include "runtime/compile.h"
#include "tasks/inputs/array_input.h"
#include "tasks/inputs/picture_input.h"
#include "tasks/pictures/picture_file.h"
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

Outcome<tasks::InputValue> decode_input(ConstBuffer file, const tasks::DescribedModel& model,
                                        std::size_t position, const TensorInfo& stacked,
                                        const tasks::Preprocessing& preprocessing) {
  if (tasks::is_npy(file)) {
    PLUMB_TRY_VALUE(array, tasks::decode_npy(file));
    return tasks::array_input(std::move(array), stacked);
  }
  if (tasks::is_picture(file)) {
    if (stacked.shape != model.inputs[position].shape) {
      return refusal("--steps needs a .npy array of shape ", stacked.shape, ", not a picture");
    }
    PLUMB_TRY_VALUE(converter, tasks::PictureInput::create(model, position, preprocessing));
    return converter.convert(file);
  }
  if (file.empty()) return refusal("it is empty");
  if (as_text(file).starts_with("PK")) {
    return refusal("it is a zip archive, such as .npz; save the array alone with numpy.save");
  }
  return refusal("it is neither a .npy file nor a ", tasks::kPictureFormats, " picture");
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

Outcome<Inputs> read_inputs(const tasks::DescribedModel& model, std::span<const std::string> given,
                            const tasks::Preprocessing& preprocessing,
                            const analysis::Sequence& sequence) {
  PLUMB_TRY_VALUE(stacked, sequence.stacked(model.inputs));
  PLUMB_TRY_VALUE(files, assign_files(model.inputs, given));
  std::map<std::string, SharedBytes> contents;
  Inputs inputs;
  bool any_picture = false;
  for (std::size_t k = 0; k < files.size(); ++k) {
    if (!contents.contains(files[k])) {
      PLUMB_TRY_VALUE(read, runtime::read_file(files[k]));
      contents[files[k]] = read;
    }
    const ConstBuffer file = contents[files[k]].bytes;
    Outcome<tasks::InputValue> value = decode_input(file, model, k, stacked[k], preprocessing);
    if (!value) {
      return refusal("cannot use ", files[k], " as input ", k, ": ", value.error().message());
    }
    any_picture |= tasks::is_picture(file);
    inputs.values.push_back(std::move(value->bytes));
    inputs.origins.push_back({files[k], value->steps});
  }
  if (!any_picture && preprocessing.says_anything()) {
    return refusal("--mean, --std, --raw-pixels and --bgr apply to pictures, and no input is one");
  }
  return inputs;
}

}  // namespace plumb::cli
