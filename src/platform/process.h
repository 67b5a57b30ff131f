// Runs other programs, and gives them a place to work in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "text/text.h"

namespace plumb::platform {

using CommandLine = std::vector<std::string>;

// Whether PATH has a program of this name.
bool is_installed(const std::string& program);

// Runs a program in `folder`, with no shell and no input, and returns all that it printed. If it
// fails, so does this, and the message quotes it.
Outcome<std::string> run_program(const CommandLine& command, const std::filesystem::path& folder);

// A new, private folder, which goes with its contents when this does.
class TemporaryFolder {
 public:
  static Outcome<TemporaryFolder> create();
  TemporaryFolder(TemporaryFolder&& other) noexcept;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  explicit TemporaryFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace plumb::platform
