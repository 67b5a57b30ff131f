// Lays out and fills the constants that all entry points share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "plan/weight_cache.h"
#include "program/program.h"

namespace plumb::plan {

// Where one plan's constants lie.
struct ConstantOperands {
  std::vector<Operand> params = {};   // By time.
  std::vector<Operand> tensors = {};  // By TensorId, for those that are constant and are read.
};

// Each task's parameters lie beside the tensors that it is the first to read, so a run goes through
// the blob once, from start to end. Equal parameters, and equal tensors, are stored once.
//
// With a cache, large tensors go to the Program's shared weights instead, and are packed only if no
// other Program has them.
Result<std::vector<ConstantOperands>> pack_constants(std::span<const Plan> plans,
                                                     WeightCache* cache, Program& program);

}  // namespace plumb::plan
