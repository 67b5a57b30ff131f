// The loops of the transposing adapter. See transposing.h.
#pragma once

#include "kernels/vector/depthwise/adapters/transposing.h"

namespace plumb::PLUMB_ISA::transposing {

using namespace plumb::transposing;

void run(const KernelCall& call, KernelFunction* inner_kernel);

}  // namespace plumb::PLUMB_ISA::transposing
