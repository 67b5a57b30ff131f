// Runs a method's loops behind its adapters. See adapted.h.
#pragma once

#include "kernels/vector/depthwise/adapters/repeating_loops.h"
#include "kernels/vector/depthwise/adapters/transposing_loops.h"

namespace plumb::PLUMB_ISA {

template <KernelFunction& kLoops>
void run_repeating(const KernelCall& call) {
  repeating::applies(load<ConvParams>(call.params)) ? repeating::run(call, kLoops) : kLoops(call);
}

// `kLoops` must be the loops of `kMethod`.
template <const Method& kMethod, KernelFunction& kLoops>
PLUMB_INLINE void run_adapted(const KernelCall& call) {
  KernelFunction* inner = kLoops;
  if constexpr (kMethod.adapters.repeating) inner = run_repeating<kLoops>;
  const bool transposes =
      kMethod.adapters.transposing && transposing::applies(load<ConvParams>(call.params));
  transposes ? transposing::run(call, inner) : inner(call);
}

}  // namespace plumb::PLUMB_ISA
