#pragma once

#include <cstddef>

#include "kernels/vector/common/format.h"

namespace plumb {

// A loop nest's functions for a ConvKernel.
struct VectorNest {
  bool (*accepts)(VectorFormat, const ConvProblem&);
  KernelNeeds (*needs)(VectorFormat, const ConvProblem&);
  void (*pack)(VectorFormat, const ConvProblem&, const ConvWeights&, std::byte* data);
};

}  // namespace plumb
