// The names of a classifier's classes.
#pragma once

#include <cstddef>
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
  std::vector<std::string> names = {};  // None, or one for each class. A class's may be empty.
  std::vector<std::string> notes = {};  // Where they came from and how they fit, if that is news.
};

// Whether published labels files use this name for the class that stands for none.
bool is_background(std::string_view name);

// `text` is UTF-8 with a name on each line. If the lines carry indices, those give the classes, and
// otherwise their order does. A background line that the model lacks is skipped. A file that fits
// the classes in no way, or in two, is refused.
Outcome<Labels> parse_labels(std::string_view text, std::size_t classes);

Outcome<Labels> read_labels(const std::string& path, std::size_t classes);

// The labels that the model's metadata names for an output. There may be no names.
Outcome<Labels> read_packed_labels(const DescribedModel& model, std::size_t output,
                                   std::size_t classes);

}  // namespace plumb::tasks
