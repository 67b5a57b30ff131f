// The names of a model's classes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/model/described_model.h"
#include "text/text.h"

namespace plumb::tasks {

// TensorFlow's ImageNet models put a background class, which no picture has, before ImageNet's own
// classes. It is the one case in which a list that is one too short is known to lack class 0.
inline constexpr std::size_t kImageNetClasses = 1000;
inline constexpr std::size_t kImageNetClassesWithBackground = kImageNetClasses + 1;

struct Labels {
  std::vector<std::string> names = {};  // By class. There may be none, and a class's may be empty.
  std::vector<std::string> notes = {};  // Where they came from and how they fit, if that is news.

  // Empty if the class has no name.
  [[nodiscard]] std::string name_of(std::size_t index) const {
    return index < names.size() ? names[index] : "";
  }
};

// A class's name or, if it has none, as in "class 7".
std::string display_name(std::string_view name, std::size_t index);

// Where the user wants labels to come from. By default they are those packed in the model.
struct LabelChoice {
  std::string path = {};
  std::vector<std::string> names = {};  // By class.
  bool ignores_packed = false;

  [[nodiscard]] bool is_given() const { return !path.empty() || !names.empty(); }
};

// Whether published labels files use this name for the class that stands for none.
bool is_background(std::string_view name);

// `text` is UTF-8 with a name on each line. If the lines carry indices, those give the classes, and
// otherwise their order does. A background line that the model lacks is skipped. A file that fits
// the classes in no way, or in two, is refused.
Outcome<Labels> parse_labels(std::string_view text, std::size_t classes);

// For a model that does not tell how many classes it has. Each line names the class of its index,
// or else of its place.
Outcome<Labels> parse_uncounted_labels(std::string_view text);

// The labels that the user has given, or those of the `role` that the metadata names for an output.
// There may be no names. `classes` is empty if the model does not tell their number.
Outcome<Labels> find_labels(const DescribedModel& model, const LabelChoice& choice,
                            std::size_t output, std::optional<std::size_t> classes,
                            formats::PackedFileRole role = formats::PackedFileRole::axis_labels);

}  // namespace plumb::tasks
