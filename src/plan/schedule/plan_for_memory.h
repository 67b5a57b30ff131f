// Plans for a small arena, by streaming the layers around each peak through rings.
#pragma once

#include <cstdint>

#include "plan/arena/arena_plan.h"
#include "plan/target_traits.h"

namespace plumb::plan {

// Gives the smallest arena that it can find. If that is below `enough_bytes`, it gives instead the
// plan with the least streaming within them. Chains run on one thread; other layers get the threads
// whose scratch fits.
ArenaPlan plan_for_memory(const Workload& work, const TargetTraits& traits, const Grain& grain,
                          std::int32_t threads, std::int64_t enough_bytes = 0);

}  // namespace plumb::plan
