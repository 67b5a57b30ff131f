// A file is named after its key's digest. It holds a digest of the key and the value together, and
// then the value: drivers may crash on a damaged program.
#include "opencl/driver/cache.h"

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace plumb::opencl {
namespace {

constexpr std::size_t kDigestLetters = 16;
constexpr std::uintmax_t kLargestEntry = 64 << 20;

// FNV-1a, in hexadecimal.
std::string digest_of(std::string_view first, std::string_view second = {}) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const std::string_view part : {first, second}) {
    for (const char letter : part)
      hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001b3U;
  }
  std::string letters(kDigestLetters, '0');
  for (char& letter : letters) {
    letter = "0123456789abcdef"[hash % 16];
    hash /= 16;
  }
  return letters;
}

}  // namespace

std::string Cache::default_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return std::string(cache) + "/plumb/opencl";
  const char* const home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? std::string(home) + "/.cache/plumb/opencl" : "";
}

std::string Cache::path_of(std::string_view kind, std::string_view key) const {
  return folder_ + "/" + digest_of(key) + "." + std::string(kind);
}

std::optional<std::string> Cache::find(std::string_view kind, std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string path = path_of(kind, key);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size <= kDigestLetters || size > kLargestEntry) return std::nullopt;

  std::FILE* const file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return std::nullopt;
  std::string entry(size, '\0');
  const bool whole = std::fread(entry.data(), size, 1, file) == 1;
  std::fclose(file);
  std::string value = entry.substr(kDigestLetters);
  if (!whole || !entry.starts_with(digest_of(key, value))) return std::nullopt;
  return value;
}

bool Cache::is_writable() const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  return !error && access(folder_.c_str(), W_OK) == 0;
}

void Cache::keep(std::string_view kind, std::string_view key, std::string_view value) const {
  if (!is_writable()) return;
  std::string partial = folder_ + "/.partial-XXXXXX";
  const int file = mkstemp(partial.data());
  if (file < 0) return;
  const std::string entry = digest_of(key, value) + std::string(value);
  const bool written = write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !written ||
      std::rename(partial.c_str(), path_of(kind, key).c_str()) != 0) {
    std::remove(partial.c_str());
  }
}

}  // namespace plumb::opencl
