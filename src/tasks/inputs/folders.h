// Finds the files in a user's folders. Hidden files and folders are always left out.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "ir/graph.h"
#include "text/text.h"

namespace plumb::tasks {

// Sorted, so that the same one of two links to a folder is followed on every machine.
Outcome<std::vector<std::filesystem::path>> visible_entries(const std::filesystem::path& folder);

// The folder and all above it, without links. A link to one of them would take in all the rest.
Outcome<std::set<std::filesystem::path>> folder_and_parents(const std::filesystem::path& folder);

// The files at any depth, sorted, whether or not they can be read. Links are followed, but no
// folder is entered twice, and no subfolder whose canonical path is in `skipped`.
Outcome<std::vector<std::filesystem::path>> list_files(const std::filesystem::path& top,
                                                       std::set<std::filesystem::path> skipped);

// It refuses a pipe, because one that has strayed into a folder would be waited on for ever.
Outcome<> check_listed_file(const std::filesystem::path& path);

// After that check.
Outcome<SharedBytes> read_listed_file(const std::filesystem::path& path);

}  // namespace plumb::tasks
