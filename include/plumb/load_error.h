// An error whose message may be of any length.
#pragma once

#include <string>
#include <utility>

#include "plumb/result.h"

namespace plumb {

// Why a model did not load. Unlike an Error, it has room for every reason at once, a line each.
class LoadError {
 public:
  LoadError(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}
  LoadError(const Error& error) : LoadError(error.code(), error.message()) {}

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] const char* message() const { return message_.c_str(); }

 private:
  ErrorCode code_;
  std::string message_;
};

}  // namespace plumb
