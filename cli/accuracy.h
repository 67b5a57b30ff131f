// Scores a classifier on many pictures at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "cli/io/picture_input.h"
#include "runtime/runner.h"

namespace plumb::cli {

struct Example {
  std::filesystem::path file = {};
  std::size_t expected = 0;  // Its class.
};

struct Classifier {
  runtime::SharedModel model;
  PictureInput input;
  std::size_t output = 0;  // The position of the one that holds the scores.
};

struct Verdict {
  bool top1 = false;
  bool top5 = false;
  std::string problem = {};  // If not empty, why the picture could not be read.
};

// A verdict for each example. Meanwhile it shows progress, and reports each unreadable picture.
Outcome<std::vector<Verdict>> classify_all(const Classifier& classifier,
                                           std::span<const Example> examples, std::size_t workers);

}  // namespace plumb::cli
