// Finds the class that each of a data set's folders holds.
//
// A folder's name is either a label, which settles its class, or gives it a number: the name itself
// if all are digits, and otherwise its place when they are sorted. The class is that number plus an
// offset, which is 1 where the model has a background class that the data set lacks. A wrong offset
// or order would be reported as a poor model, so a numbering is also checked against the model's
// own answers, unless the user has stated the offset.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "text/text.h"

namespace plumb::tasks {

struct ModelClasses {
  std::size_t count = 0;
  std::span<const std::string> labels = {};  // Empty, or one for each class.
  bool labels_are_packed = false;  // They came with the model, so the folders need not match them.
};

struct FolderClasses {
  std::vector<std::size_t> classes = {};  // By folder.
  std::string rule = {};                  // How they were found, for people.

  // What remains in doubt.
  int offset = 0;
  std::optional<int> rival_offset = {};  // Another that would make as much sense.
  bool order_is_assumed = false;  // The model may have been trained on these classes in any order.
};

// `folders` are sorted.
Outcome<FolderClasses> match_classes(std::span<const std::string> folders,
                                     const ModelClasses& model,
                                     std::optional<int> stated_offset = {});

// `answers` has, for each folder, the model's best class for each picture that could be read. The
// check never picks a better matching, which would flatter the model. It only refuses a doubtful
// one.
Outcome<> check_against_answers(const FolderClasses& matched,
                                std::span<const std::vector<std::size_t>> answers);

}  // namespace plumb::tasks
