// Finds functions in a library that Plumb does not link.
#pragma once

#include <initializer_list>

#include "plumb/result.h"

namespace plumb::platform {

// A library, once opened, stays loaded until the process ends.
class SharedLibrary {
 public:
  // All that the process has linked or preloaded.
  static SharedLibrary of_process();

  // The first of these files that loads. The error is the loader's, for the first name.
  static Result<SharedLibrary> open(std::initializer_list<const char*> names);

  // Null if the library lacks it.
  [[nodiscard]] void* find(const char* symbol) const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace plumb::platform
