#include "instance_pool.h"

#include <pthread.h>

#include "boundary.h"

namespace plumb::python {

std::unique_ptr<runtime::Instance> InstancePool::take() {
  abandon_if_forked();
  if (idle_.empty()) {
    return std::make_unique<runtime::Instance>(
        value_or_raise(without_gil([&] { return runtime::Instance::create(model_); })));
  }
  std::unique_ptr<runtime::Instance> instance = std::move(idle_.back());
  idle_.pop_back();
  return instance;
}

unsigned InstancePool::count_forks() {
  static unsigned forks = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

void InstancePool::abandon_if_forked() {
  if (std::exchange(forks_, count_forks()) == count_forks()) return;
  for (std::unique_ptr<runtime::Instance>& instance : idle_) {
    [[maybe_unused]] const runtime::Instance* const abandoned = instance.release();
  }
  idle_.clear();
}

}  // namespace plumb::python
