// A data set: a folder that holds a folder of pictures for each class.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "text/text.h"

namespace plumb::tasks {

struct ClassFolder {
  std::string name = {};
  // At any depth, and sorted. A file is here whether or not it can be read.
  std::vector<std::filesystem::path> files = {};
};

struct DataSet {
  std::vector<ClassFolder> folders = {};  // Sorted by name.
  // Those beside the class folders, and the notes and annotations within them.
  std::int64_t ignored_files = 0;
};

// Hidden files are left out. Links are followed, but for one that leads back to the data set or to
// a folder that its class has already been through.
Outcome<DataSet> list_data_set(const std::filesystem::path& root);

}  // namespace plumb::tasks
