// What the system calls of this folder have in common: file descriptors, and errors.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "text/text.h"

namespace plumb::platform {

// Owns a file descriptor. A negative one, which a failed call returns, is none.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { close(); }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

  // False, with errno set, if closing failed. A network file system may report a full disk here.
  bool close() { return !is_open() || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

// The cause of this thread's last failed system call.
inline std::error_code last_error() { return {errno, std::generic_category()}; }

// As in "cannot write model.tflite: No space left on device".
inline LoadError system_failure(std::string_view verb, std::string_view object,
                                std::error_code cause = last_error()) {
  return {ErrorCode::system, concat("cannot ", verb, " ", object, ": ", cause.message())};
}

}  // namespace plumb::platform
