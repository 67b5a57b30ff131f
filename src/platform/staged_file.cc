#include "platform/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "platform/permissions.h"
#include "platform/system_call.h"

namespace plumb::platform {
namespace {

namespace fs = std::filesystem;

// False, with errno set, if it failed.
bool write_all(const FileDescriptor& file, ConstBuffer bytes) {
  if (!file.is_open()) return false;
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(file.number(), bytes.data() + done, bytes.size() - done);
    if (count < 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

// Under the lock, so that no file appears after a signal has cleared up.
FileDescriptor create_file(const fs::path& path, mode_t mode) {
  const CleanupLock lock;
  return FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

}  // namespace

fs::path destination_of(const fs::path& path) {
  constexpr int kMaxLinks = 40;  // Linux's own limit, which ends a loop of links.
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  for (int link = 0; link < kMaxLinks && fs::is_symlink(target, error); ++link) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::path resolved = fs::weakly_canonical(target, error);
  return error ? target : resolved;
}

StagedFile::StagedFile(const fs::path& path)
    : path_(path),
      destination_(destination_of(path)),
      temporary_(TemporaryPath::beside(destination_, Removal::entry)) {}

Outcome<std::optional<StagedFile>> StagedFile::create(const fs::path& path, ConstBuffer bytes) {
  struct stat status = {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) return system_failure("write", path.native());
  if (exists && !S_ISREG(status.st_mode)) {
    FileDescriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
    if (!write_all(device, bytes) || !device.close()) return system_failure("write", path.native());
    return std::optional<StagedFile>();
  }

  StagedFile staged(path);
  const fs::path& temporary = staged.temporary_.path();
  FileDescriptor file = create_file(temporary, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  // Without fsync, a power cut after the rename could lose the old content and the new.
  if (!write_all(file, bytes) || (exists && fsync(file.number()) != 0) || !file.close()) {
    return system_failure("write", path.native());
  }
  if (exists) copy_permissions(staged.destination_, temporary);
  return std::optional(std::move(staged));
}

Outcome<> StagedFile::commit() {
  const CleanupLock lock;
  if (std::rename(temporary_.path().c_str(), destination_.c_str()) != 0) {
    return system_failure("write", path_.native());
  }
  temporary_.release();
  return {};
}

}  // namespace plumb::platform
