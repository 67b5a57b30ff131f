// The arenas of one model without state: as many as have run at once.
#pragma once

#include <list>

#include "platform/fork_detector.h"
#include "runtime/instance.h"
#include "runtime/runner.h"

namespace plumb::python {

// The GIL guards it.
class InstancePool {
 public:
  // An idle instance, or else a new one, which goes back to the pool with the end of the loan.
  class Loan {
   public:
    Loan(InstancePool& pool, const runtime::SharedModel& model);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { pool_.idle_.splice(pool_.idle_.begin(), lent_); }

    [[nodiscard]] runtime::Instance& instance() { return lent_.front(); }

   private:
    InstancePool& pool_;
    std::list<runtime::Instance> lent_;  // Moving between lists allocates nothing, so cannot fail.
  };

  InstancePool() = default;
  InstancePool(const InstancePool&) = delete;
  InstancePool& operator=(const InstancePool&) = delete;

 private:
  std::list<runtime::Instance> idle_;
  platform::ForkDetector fork_;
};

}  // namespace plumb::python
