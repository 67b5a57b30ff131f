// A fixture for tests that need files.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "platform/process.h"

namespace plumb::test {

class InFolder : public testing::Test {
 protected:
  using Contents = std::map<std::string, std::string>;  // By path in the folder.

  [[nodiscard]] std::filesystem::path at(const std::string& name) const {
    return folder_.path() / name;
  }

  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(at(name).parent_path());
    std::ofstream(at(name)) << text;
  }

  // Of every file, hidden ones too.
  [[nodiscard]] Contents contents() const {
    Contents found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_.path())) {
      if (!entry.is_regular_file()) continue;
      std::ifstream file(entry.path());
      found[entry.path().lexically_relative(folder_.path())].assign(
          std::istreambuf_iterator<char>(file), {});
    }
    return found;
  }

 private:
  platform::TemporaryPath folder_ = *platform::make_temporary_folder();
};

}  // namespace plumb::test
