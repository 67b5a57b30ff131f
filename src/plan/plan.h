// All that the planner has decided for one graph.
#pragma once

#include <memory>

#include "plan/arena/arena_plan.h"
#include "plan/workload/workload.h"

namespace plumb::plan {

struct Plan {
  std::shared_ptr<const Workload> work = {};
  ArenaPlan arena = {};
};

}  // namespace plumb::plan
