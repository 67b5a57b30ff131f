#include "instance_pool.h"

#include "boundary.h"

namespace plumb::python {

std::unique_ptr<runtime::Instance> InstancePool::take() {
  // A forked child lacks the threads of its parent's instances. New ones get their own.
  if (fork_.has_forked()) {
    idle_.clear();
    fork_ = {};
  }
  if (idle_.empty()) {
    return std::make_unique<runtime::Instance>(
        value_or_raise(without_gil([&] { return runtime::Instance::create(model_); })));
  }
  std::unique_ptr<runtime::Instance> instance = std::move(idle_.back());
  idle_.pop_back();
  return instance;
}

}  // namespace plumb::python
