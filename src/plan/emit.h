// Makes a Program of plans: each task becomes a layer, and its parameters are packed as constants.
#pragma once

#include <span>

#include "plan/plan.h"
#include "plan/weight_cache.h"
#include "plan/workload/target_traits.h"
#include "program/program.h"

namespace plumb::plan {

// Each plan becomes an entry point. `variables` is as in Module. Leaves `target`, `threads` and
// `file_arena_bytes` to the caller.
Result<Program> emit_program(std::span<const Plan> plans, std::span<const Tensor> variables,
                             const TargetTraits& traits, WeightCache* cache = nullptr);

}  // namespace plumb::plan
