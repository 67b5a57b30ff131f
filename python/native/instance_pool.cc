#include "instance_pool.h"

#include "boundary.h"

namespace plumb::python {

InstancePool::Loan::Loan(InstancePool& pool, const runtime::SharedModel& model) : pool_(pool) {
  // A forked child lacks the threads of its parent's instances. New ones get their own.
  if (pool.fork_.has_forked()) {
    pool.idle_.clear();
    pool.fork_ = {};
  }
  if (pool.idle_.empty()) {
    lent_.push_back(value_or_raise(without_gil([&] { return runtime::Instance::create(model); })));
  } else {
    lent_.splice(lent_.begin(), pool.idle_, pool.idle_.begin());
  }
}

}  // namespace plumb::python
