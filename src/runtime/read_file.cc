#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "runtime/compile.h"

namespace plumb::runtime {
namespace {

LoadError unreadable(const std::filesystem::path& path, const std::string& cause) {
  return {ErrorCode::system, "cannot read " + path.string() + ": " + cause};
}

}  // namespace

Result<SharedBytes, LoadError> read_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return unreadable(path, error.message());

  PLUMB_TRY_VALUE(memory, platform::AlignedBytes::allocate(size));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(memory.data()), static_cast<std::streamsize>(size))) {
    return unreadable(path, std::generic_category().message(errno));
  }
  const auto owner = std::make_shared<const platform::AlignedBytes>(std::move(memory));
  return SharedBytes{owner, {owner->data(), owner->size()}};
}

Result<SharedBytes, LoadError> map_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return unreadable(path, error.message());
  if (size == 0) return share({});

  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const mapped = file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  if (file >= 0) close(file);
  if (mapped == MAP_FAILED) return unreadable(path, std::generic_category().message(cause));
  return SharedBytes{{mapped, [size](void* bytes) { munmap(bytes, size); }},
                     {static_cast<const std::byte*>(mapped), size}};
}

}  // namespace plumb::runtime
