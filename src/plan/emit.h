// Makes a Program of a plan: each task becomes a layer, and its parameters are packed as constants.
#pragma once

#include "plan/arena/arena_plan.h"
#include "plan/workload/target_traits.h"
#include "program/program.h"

namespace plumb::plan {

// Leaves `target`, `threads` and `file_arena_bytes` to the caller.
Result<Program> emit_program(const Workload& work, ArenaPlan plan, const TargetTraits& traits);

}  // namespace plumb::plan
