// Tells an object that it has been copied into a forked child.
//
// A child has a copy of all memory, but only the thread that forked. Whatever waits there for one
// of the other threads, or for a lock that one of them held, waits for ever.
#pragma once

namespace plumb::platform {

class ForkDetector {
 public:
  // Whether this is a descendant of the process that made the detector. It makes no system call.
  [[nodiscard]] bool has_forked() const { return generation_ != process_generation(); }

 private:
  // A number that is one greater in a child than in its parent.
  static unsigned process_generation();

  unsigned generation_ = process_generation();
};

}  // namespace plumb::platform
