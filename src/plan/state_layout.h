// Gives each variable its place in the state.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "program/program.h"

namespace plumb::plan {

struct StateLayout {
  std::vector<VariablePlace> variables = {};  // By VariableId.
  std::int64_t bytes = 0;
};

// A variable that some plan keeps in a window gets the room for that. `variables` is as in Module.
Result<StateLayout> lay_out_state(std::span<const Plan> plans, std::span<const Tensor> variables,
                                  std::int64_t alignment);

}  // namespace plumb::plan
