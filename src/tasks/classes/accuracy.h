// Scores a classifier on many pictures at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/runner.h"
#include "tasks/inputs/picture_input.h"

namespace plumb::tasks {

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
  std::size_t answer = 0;    // The model's best class.
  std::string problem = {};  // If not empty, why the picture could not be read.
};

// A verdict for each example. `on_verdict` hears of each as it is reached, on one thread at a time.
Outcome<std::vector<Verdict>> classify_all(const Classifier& classifier,
                                           std::span<const Example> examples, std::size_t workers,
                                           const std::function<void(const Verdict&)>& on_verdict);

}  // namespace plumb::tasks
