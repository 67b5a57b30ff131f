#include "platform/read_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>
#include <thread>
#include <vector>

#include "platform/interrupt.h"
#include "platform/system_call.h"

namespace plumb::platform {
namespace {

// The size of Linux's buffer for a pipe.
constexpr std::size_t kChunkBytes = 64 << 10;

// No FlatBuffer or tensor is larger, and an endless pipe must not take all memory.
constexpr std::size_t kMaxPipeBytes = std::size_t{1} << 31;

// A copy over the file gets half a second in all to end.
constexpr int kMaxReadAttempts = 10;
constexpr auto kRetryDelay = std::chrono::milliseconds(50);

// Two changes within one tick of a file system's clock give the file the same time stamp. FAT has
// the longest tick.
constexpr auto kMaxTimeStampTick = std::chrono::seconds(2);

LoadError unreadable(const std::string& name, std::string_view cause) {
  return {ErrorCode::system, concat("cannot read ", name, ": ", cause)};
}

Outcome<AlignedBytes> read_pipe(int pipe, const std::string& name) {
  std::vector<std::vector<std::byte>> chunks;
  std::size_t total = 0;
  while (total <= kMaxPipeBytes) {
    PLUMB_TRY(check_interrupt());
    pollfd awaited = {pipe, POLLIN, 0};
    if (poll(&awaited, 1, kInterruptPeriod.count()) <= 0) continue;
    if (total == chunks.size() * kChunkBytes) chunks.emplace_back(kChunkBytes);
    const std::size_t filled = total % kChunkBytes;
    const ssize_t count = read(pipe, chunks.back().data() + filled, kChunkBytes - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return system_failure("read", name);
    total += std::max<ssize_t>(count, 0);
  }
  if (total > kMaxPipeBytes) return unreadable(name, "a pipe may carry at most 2 GiB");

  PLUMB_TRY_VALUE(bytes, AlignedBytes::allocate(total));
  for (std::size_t at = 0; at < total; at += kChunkBytes) {
    std::memcpy(bytes.data() + at, chunks[at / kChunkBytes].data(),
                std::min(kChunkBytes, total - at));
  }
  return std::move(bytes);
}

// Fills `bytes` from the file at `offset`. False if the file ends too soon.
Outcome<bool> read_at(int file, const std::string& name, std::size_t offset, Buffer bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(file, bytes.data() + done, bytes.size() - done, offset + done);
    if (count == 0) return false;
    if (count < 0 && errno != EINTR) return system_failure("read", name);
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

Outcome<bool> still_holds(int file, const std::string& name, ConstBuffer bytes) {
  std::vector<std::byte> chunk;
  for (std::size_t at = 0; at < bytes.size(); at += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, bytes.size() - at));
    PLUMB_TRY_VALUE(is_whole, read_at(file, name, at, chunk));
    if (!is_whole || std::memcmp(chunk.data(), bytes.data() + at, chunk.size()) != 0) return false;
  }
  return true;
}

// Since 1970. Unlike the time of modification, no program can set it.
std::chrono::nanoseconds change_time(const struct stat& status) {
  return std::chrono::seconds(status.st_ctim.tv_sec) +
         std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

// Empty if the file changed meanwhile. Its size and time stamp show that, unless it is so new that
// another change could get the same stamp. Then it is read twice.
Outcome<std::optional<AlignedBytes>> read_one_version(int file, const std::string& name) {
  using Version = std::optional<AlignedBytes>;
  struct stat before = {};
  struct stat after = {};
  if (fstat(file, &before) != 0) return system_failure("read", name);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - change_time(before);

  PLUMB_TRY_VALUE(bytes, AlignedBytes::allocate(before.st_size));
  PLUMB_TRY_VALUE(is_whole, read_at(file, name, 0, bytes));
  if (!is_whole) return Version();
  if (age < kMaxTimeStampTick) {
    PLUMB_TRY_VALUE(is_same, still_holds(file, name, bytes));
    if (!is_same) return Version();
  }
  if (fstat(file, &after) != 0) return system_failure("read", name);
  if (after.st_size != before.st_size || change_time(after) != change_time(before))
    return Version();
  return Version(std::move(bytes));
}

}  // namespace

Outcome<AlignedBytes> read_open_file(int descriptor, const std::string& name) {
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) return system_failure("read", name);
  if (S_ISFIFO(status.st_mode)) return read_pipe(descriptor, name);
  if (S_ISDIR(status.st_mode)) return unreadable(name, "it is a folder");
  if (!S_ISREG(status.st_mode)) return unreadable(name, "it is a device, not a file or a pipe");

  for (int attempt = 0; attempt < kMaxReadAttempts; ++attempt) {
    PLUMB_TRY_VALUE(version, read_one_version(descriptor, name));
    if (version) return *std::move(version);
    std::this_thread::sleep_for(kRetryDelay);
  }
  return unreadable(name, "another program keeps changing it; try again when that is done");
}

Outcome<AlignedBytes> read_file(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file.is_open()) return system_failure("read", path.native());
  return read_open_file(file.number(), path);
}

}  // namespace plumb::platform
