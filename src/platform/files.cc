#include "platform/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace plumb::platform {
namespace {

namespace fs = std::filesystem;

std::error_code write_in_place(const fs::path& path, ConstBuffer bytes) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return {errno, std::generic_category()};
  const bool written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
  const int write_error = written ? 0 : errno;
  return {std::fclose(file) == 0 ? write_error : errno, std::generic_category()};
}

std::error_code write_and_rename(const fs::path& path, ConstBuffer bytes) {
  std::error_code error;
  const fs::path destination = fs::weakly_canonical(path, error);
  if (error) return error;
  const fs::path partial = destination.parent_path() / concat(".plumb-", getpid(), ".partial");
  error = write_in_place(partial, bytes);
  if (!error) fs::rename(partial, destination, error);
  if (error) std::remove(partial.c_str());
  return error;
}

}  // namespace

Outcome<> write_file(const fs::path& path, ConstBuffer bytes) {
  std::error_code error;
  error = fs::is_other(path, error) ? write_in_place(path, bytes) : write_and_rename(path, bytes);
  if (!error) return {};
  return LoadError(ErrorCode::system, "cannot write " + path.string() + ": " + error.message());
}

Outcome<> make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return {};
  return LoadError(ErrorCode::system,
                   "cannot create the folder " + path.string() + ": " + error.message());
}

}  // namespace plumb::platform
