// A folder that holds a folder of pictures for each class.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "runtime/values.h"
#include "text/text.h"

namespace plumb::tasks {

struct ClassFolder {
  std::string name = {};
  std::vector<std::filesystem::path> files = {};  // At any depth, sorted, and none hidden.
};

// Sorted by name.
Outcome<std::vector<ClassFolder>> list_class_folders(const std::filesystem::path& root);

struct FolderClasses {
  std::vector<std::size_t> classes = {};  // By folder.
  std::string rule = {};                  // How they were found, for people.
};

// Takes the first of these that fits every folder: its name is a label; its name is an index;
// without labels, there is a folder for each class. `labels` is empty, or has one for each class.
Outcome<FolderClasses> match_classes(std::span<const std::string> folders,
                                     std::span<const std::string> labels, std::size_t classes);

}  // namespace plumb::tasks
