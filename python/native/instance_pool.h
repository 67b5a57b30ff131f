// The arenas of one model: as many as have run at once.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "platform/fork_detector.h"
#include "runtime/instance.h"

namespace plumb::python {

// The GIL guards it.
class InstancePool {
 public:
  explicit InstancePool(std::shared_ptr<const runtime::CompiledModel> model)
      : model_(std::move(model)) {}
  InstancePool(const InstancePool&) = delete;
  InstancePool& operator=(const InstancePool&) = delete;

  // An idle instance, or else a new one.
  std::unique_ptr<runtime::Instance> take();
  void give_back(std::unique_ptr<runtime::Instance> instance) {
    idle_.push_back(std::move(instance));
  }

 private:
  std::shared_ptr<const runtime::CompiledModel> model_;
  std::vector<std::unique_ptr<runtime::Instance>> idle_;
  platform::ForkDetector fork_;
};

}  // namespace plumb::python
