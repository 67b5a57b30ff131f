// The names of a classifier's classes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/values.h"
#include "text/text.h"

namespace plumb::tasks {

struct Labels {
  std::vector<std::string> names = {};  // One for each class.
  std::string note = {};                // If the lines were not simply the classes, how they fit.
};

// `text` is UTF-8 with a name on each line. It may have a background line that the model lacks, or
// lack one for the model's class 0.
Outcome<Labels> parse_labels(std::string_view text, std::size_t classes);

Outcome<Labels> read_labels(const std::string& path, std::size_t classes);

}  // namespace plumb::tasks
