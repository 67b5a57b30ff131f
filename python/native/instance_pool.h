// The arenas of one model: as many as have run at once.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "runtime/instance.h"

namespace plumb::python {

// The GIL guards it.
class InstancePool {
 public:
  explicit InstancePool(std::shared_ptr<const runtime::CompiledModel> model)
      : model_(std::move(model)) {}
  InstancePool(const InstancePool&) = delete;
  InstancePool& operator=(const InstancePool&) = delete;
  ~InstancePool() { abandon_if_forked(); }

  std::unique_ptr<runtime::Instance> take();
  void give_back(std::unique_ptr<runtime::Instance> instance) {
    idle_.push_back(std::move(instance));
  }

 private:
  static unsigned count_forks();

  // A child process lacks the instances' threads, so it can neither wake nor join them.
  void abandon_if_forked();

  std::shared_ptr<const runtime::CompiledModel> model_;
  std::vector<std::unique_ptr<runtime::Instance>> idle_;
  unsigned forks_ = count_forks();
};

}  // namespace plumb::python
