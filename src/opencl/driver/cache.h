// Values that cost time to make, kept in a file each. Whatever goes wrong is only a miss.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace plumb::opencl {

class Cache {
 public:
  // With an empty folder it keeps nothing.
  explicit Cache(std::string folder) : folder_(std::move(folder)) {}

  static std::string default_folder();

  // `kind` ends the file's name.
  [[nodiscard]] std::optional<std::string> find(std::string_view kind, std::string_view key) const;
  void keep(std::string_view kind, std::string_view key, std::string_view value) const;

  // Creates the folder. If this is false, a value is not worth fetching.
  [[nodiscard]] bool is_writable() const;

 private:
  [[nodiscard]] std::string path_of(std::string_view kind, std::string_view key) const;

  std::string folder_;
};

}  // namespace plumb::opencl
