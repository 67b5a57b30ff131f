// Plans for the shortest run, and saves what memory it can at no cost.
#pragma once

#include <cstdint>

#include "plan/arena/arena_plan.h"
#include "plan/target_traits.h"

namespace plumb::plan {

// How many threads a task that is in no chain should use.
std::int32_t parts_for_call(const Workload& work, std::int32_t time, const TargetTraits& traits,
                            std::int32_t threads);

// Chains the layers whose results would fall out of the cache, splits large steps among the
// threads, and lets a depthwise layer work in place where that lowers the peak.
ArenaPlan plan_for_speed(const Workload& work, const TargetTraits& traits, std::int32_t threads);

}  // namespace plumb::plan
