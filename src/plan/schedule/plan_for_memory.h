// Plans for a small arena, by streaming the layers around each peak through rings.
//
// A plan divides the ordered tasks into steps, and its peak is the max of the bytes that they need.
// With an estimate for every possible step, a division is a path from time 0 to the end, and
// dynamic programming finds the best path twice: first the one with the lowest peak, and then,
// since calls cost time, the one with the fewest calls among those that stay within that peak.
//
// Placing the allocations may leave gaps, and so miss the estimate. The search then asks the steps
// that rose too high to need less, and tries again.
#pragma once

#include <cstdint>

#include "plan/arena/arena_plan.h"
#include "plan/workload/target_traits.h"

namespace plumb::plan {

// Gives the smallest arena that it can find. If that is below `enough_bytes`, it gives instead the
// plan with the least streaming within them. Chains run on one thread; other layers get the threads
// whose scratch fits.
ArenaPlan plan_for_memory(const Workload& work, const TargetTraits& traits,
                          const CallSize& call_size, std::int32_t threads,
                          std::int64_t enough_bytes = 0);

}  // namespace plumb::plan
