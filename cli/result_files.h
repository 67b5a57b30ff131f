// The files that a command writes, and the rule that none of them may replace what it reads.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common.h"
#include "platform/file_changes.h"

namespace plumb::cli {

// Refuses an output that is one of the inputs, by any spelling or link.
Outcome<> check_not_an_input(const std::filesystem::path& output,
                             std::span<const std::string> inputs);

// Arrays that are written as <folder>/<stem>_<number>.npy. All names of that form belong to the
// series, so writing it removes those that an earlier run left.
struct ResultSeries {
  struct File {
    Bytes content = {};
    // One that is not wanted is not written, but stays if the folder already has this content.
    bool is_wanted = true;
  };

  std::filesystem::path folder = {};  // If it is empty, nothing is written.
  std::string_view stem = {};
  std::map<std::size_t, File> files = {};  // By number.

  [[nodiscard]] std::filesystem::path path_of(std::size_t number) const;
};

// Makes the further `changes` too. It changes all of the files or none, and returns how many files
// of earlier runs it removed.
Outcome<std::size_t> write_results(std::span<const ResultSeries> results,
                                   std::vector<platform::FileChange> changes,
                                   std::span<const std::string> inputs);

}  // namespace plumb::cli
