// Follows the memory plan that a model file carries.
#pragma once

#include <cstdint>

#include "ir/file_plan.h"
#include "plan/arena/arena_plan.h"
#include "plan/workload/target_traits.h"

namespace plumb::plan {

// Puts the tasks in the file's order and the tensors at its offsets. What the file leaves out, and
// scratch that does not fit where it says, goes above. Whether that is safe is for the checker to
// say. The workload has no views.
Result<ArenaPlan> import_plan(Workload& work, const FilePlan& file, const TargetTraits& traits,
                              std::int32_t threads);

}  // namespace plumb::plan
