#include "platform/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace plumb::platform {
namespace {

namespace fs = std::filesystem;

LoadError system_failure(const std::string& what, int number) {
  return {ErrorCode::system,
          concat("cannot ", what, ": ", std::generic_category().message(number))};
}

// Returns an errno.
int spawn(const CommandLine& command, const fs::path& folder, int output, pid_t& child) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string read_to_end(int file) {
  std::string text;
  char chunk[4096];
  for (ssize_t size = 0; (size = read(file, chunk, sizeof chunk)) != 0;) {
    if (size > 0) text.append(chunk, size);
    if (size < 0 && errno != EINTR) break;
  }
  return text;
}

}  // namespace

bool is_installed(const std::string& program) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((fs::path(folder) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

Outcome<std::string> run_program(const CommandLine& command, const fs::path& folder) {
  constexpr std::size_t kLongestQuote = 2000;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return system_failure("make a pipe", errno);
  pid_t child = 0;
  const int error = spawn(command, folder, ends[1], child);
  close(ends[1]);
  std::string printed = read_to_end(ends[0]);
  close(ends[0]);
  if (error != 0) return system_failure("run " + command[0], error);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return printed;
  return LoadError(ErrorCode::system,
                   concat(command[0], " failed:\n", printed.substr(0, kLongestQuote)));
}

Outcome<TemporaryFolder> TemporaryFolder::create() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) return system_failure("find the temporary folder", error.value());
  std::string name = fs::absolute(parent, error) / "plumb-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    return system_failure("create a folder in " + parent.string(), errno);
  }
  return TemporaryFolder(name);
}

TemporaryFolder::TemporaryFolder(TemporaryFolder&& other) noexcept
    : path_(std::exchange(other.path_, {})) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace plumb::platform
