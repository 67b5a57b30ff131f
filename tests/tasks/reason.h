// Lets a test look at why something was refused.
#pragma once

#include <string>

#include "text/text.h"

namespace plumb::tasks {

template <class T>
std::string reason(const Outcome<T>& outcome) {
  return outcome ? "accepted" : outcome.error().message();
}

}  // namespace plumb::tasks
