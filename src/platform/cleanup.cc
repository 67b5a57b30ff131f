#include "platform/cleanup.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/threads.h"
#include "text/text.h"

namespace plumb::platform {
namespace {

namespace fs = std::filesystem;

void remove_path(const fs::path& path, Removal removal) {
  std::error_code ignored;
  if (removal == Removal::tree) {
    fs::remove_all(path, ignored);
  } else {
    fs::remove(path, ignored);
  }
}

std::atomic<bool> has_signal = false;

void await_signal(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  has_signal = true;
  // The lock is never given back, so no other thread can make anything new.
  CleanupLock lock;
  lock.clear();
  std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
  // Only the first process of a container outlives that. This is a shell's code for a signal.
  std::_Exit(128 + number);
}

// A signal may have had to wait for a lock until the program's work was done. The process must
// still end by that signal, or a shell's loop would go on after Ctrl-C.
void yield_to_signal() {
  if (has_signal) sleep_forever();
}

}  // namespace

void handle_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If the parent left this ignored, the exit codes of our own children would be lost.
  std::signal(SIGCHLD, SIG_DFL);

  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    // One that the parent had us ignore, as nohup does, stays ignored.
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  // Later threads inherit the mask, so only the waiting thread takes these signals.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    std::thread(await_signal, signals).detach();
    std::atexit(yield_to_signal);
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  }
}

struct CleanupLock::List {
  std::recursive_mutex mutex;
  // In descending order, which puts a folder after its contents.
  std::map<fs::path, Removal, std::greater<>> paths;
  std::set<int> process_groups;
};

CleanupLock::List& CleanupLock::the_list() {
  // It is never destroyed, as a signal may come while the program exits.
  static List& list = *new List;
  return list;
}

CleanupLock::CleanupLock() : list_(the_list()), lock_(list_.mutex) {}

void CleanupLock::add_path(const fs::path& path, Removal removal) { list_.paths[path] = removal; }
void CleanupLock::forget_path(const fs::path& path) { list_.paths.erase(path); }
void CleanupLock::add_process_group(int group) { list_.process_groups.insert(group); }
void CleanupLock::forget_process_group(int group) { list_.process_groups.erase(group); }

void CleanupLock::clear() {
  // A compiler has children of its own. This makes them ours when it dies, so that we can wait
  // until none is left that could write another file.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int group : std::exchange(list_.process_groups, {})) {
    kill(-group, SIGKILL);
    while (waitpid(-group, nullptr, 0) > 0) {
    }
  }
  for (const auto& [path, removal] : std::exchange(list_.paths, {})) remove_path(path, removal);
}

TemporaryPath::TemporaryPath(fs::path path, Removal removal)
    : path_(std::move(path)), removal_(removal) {
  CleanupLock().add_path(path_, removal_);
}

TemporaryPath::TemporaryPath(TemporaryPath&& other) noexcept
    : path_(std::exchange(other.path_, {})), removal_(other.removal_) {}

TemporaryPath::~TemporaryPath() {
  if (path_.empty()) return;
  const CleanupLock lock;
  remove_path(path_, removal_);
  release();
}

TemporaryPath TemporaryPath::beside(const fs::path& neighbour, Removal removal) {
  std::random_device random;
  const auto number = std::uniform_int_distribution<std::uint64_t>()(random);
  return {neighbour.parent_path() / concat(".plumb-", number), removal};
}

void TemporaryPath::release() { CleanupLock().forget_path(std::exchange(path_, {})); }

}  // namespace plumb::platform
