#include "platform/file_changes.h"

#include <cstdio>
#include <map>
#include <utility>
#include <vector>

#include "platform/cleanup.h"
#include "platform/files.h"
#include "platform/staged_file.h"
#include "platform/system_call.h"

namespace plumb::platform {
namespace {

namespace fs = std::filesystem;

// A write follows a symbolic link, but a removal takes the link itself.
fs::path changed_entry(const FileChange& change) {
  if (change.content) return destination_of(change.path);
  return destination_of("." / change.path.parent_path()) / change.path.filename();
}

Outcome<> check_distinct(std::span<const FileChange> changes) {
  std::map<fs::path, fs::path> spellings;
  for (const FileChange& change : changes) {
    std::error_code error;
    if (fs::is_other(change.path, error)) continue;  // A device, such as /dev/null, takes many.
    const auto [earlier, is_new] = spellings.emplace(changed_entry(change), change.path);
    if (!is_new) {
      return refusal("cannot write both ", earlier->second.native(), " and ", change.path.native(),
                     ": they are one file");
    }
  }
  return {};
}

// Whatever it has made goes with it, unless commit() succeeded.
class Transaction {
 public:
  ~Transaction() {
    staged_.clear();
    while (!new_folders_.empty()) new_folders_.pop_back();
  }

  Outcome<> stage(const FileChange& change) {
    if (!change.content) {
      old_files_.push_back(changed_entry(change));
      return {};
    }
    PLUMB_TRY(make_missing_folders(change.path.parent_path()));
    PLUMB_TRY_VALUE(staged, StagedFile::create(change.path, *change.content));
    if (!staged) return {};
    old_files_.push_back(staged->destination());
    staged_.push_back(*std::move(staged));
    return {};
  }

  Outcome<> commit() {
    const CleanupLock lock;
    Outcome<> outcome = rename_all();
    if (!outcome) roll_back();
    backups_.clear();
    if (outcome) {
      for (TemporaryPath& folder : new_folders_) folder.release();
    }
    return outcome;
  }

 private:
  struct Backup {
    fs::path original;
    TemporaryPath aside;
  };

  Outcome<> make_missing_folders(const fs::path& folder) {
    std::error_code error;
    fs::path prefix;
    for (const fs::path& name : folder) {
      prefix /= name;
      if (fs::is_directory(prefix, error)) continue;
      const CleanupLock lock;
      PLUMB_TRY(make_folder(prefix));
      new_folders_.emplace_back(prefix, Removal::entry);
    }
    return {};
  }

  Outcome<> rename_all() {
    // One rename replaces a sole file, with no moment at which it is missing.
    if (staged_.size() == 1 && old_files_.size() == 1) return staged_[0].commit();
    for (const fs::path& file : old_files_) {
      TemporaryPath aside = TemporaryPath::beside(file, Removal::entry);
      if (std::rename(file.c_str(), aside.path().c_str()) == 0) {
        backups_.push_back({file, std::move(aside)});
      } else if (errno != ENOENT) {
        return system_failure("replace", file.native());
      }
    }
    for (; committed_ < staged_.size(); ++committed_) PLUMB_TRY(staged_[committed_].commit());
    return {};
  }

  void roll_back() {
    for (std::size_t i = 0; i < committed_; ++i) unlink(staged_[i].destination().c_str());
    for (Backup& backup : backups_) {
      // If even this fails, the old content stays on the disk under its temporary name.
      std::rename(backup.aside.path().c_str(), backup.original.c_str());
      backup.aside.release();
    }
  }

  std::vector<TemporaryPath> new_folders_;  // Each comes after its parent.
  std::vector<StagedFile> staged_;
  std::size_t committed_ = 0;        // How many of staged_ are in place.
  std::vector<fs::path> old_files_;  // What must make way, if it exists.
  std::vector<Backup> backups_;
};

}  // namespace

Outcome<> change_files(std::span<const FileChange> changes) {
  PLUMB_TRY(check_distinct(changes));
  Transaction transaction;
  for (const FileChange& change : changes) PLUMB_TRY(transaction.stage(change));
  return transaction.commit();
}

}  // namespace plumb::platform
