// A method in one format, behind its adapters. It is all that a row of the table holds about how a
// vector convolution is chosen, sized and packed.
//
// An adapter applies to some layers, and lets the rest pass. Where it applies, it derives a simpler
// *inner* layer, has the method pack for that, and stores its parameters inside its own. At run
// time it rearranges the tensors in scratch, and calls the method's loops on them. A layer meets
// them in this order:
//
//   layer --> transposing --> repeating --> method
//
// The functions here and run_adapted (adapted_loops.h) both take the adapters from the Method, and
// ask each adapter's own `applies`. So what runs is always what was packed for.
#pragma once

#include <cstddef>

#include "kernels/vector/common/method.h"

namespace plumb::inline vector {

struct AdaptedMethod {
  VectorFormat format;
  Method method;

  // As ConvKernel's.
  [[nodiscard]] bool accepts(const ConvProblem& problem) const;
  [[nodiscard]] KernelNeeds needs(const ConvProblem& problem) const;
  void pack(const ConvProblem& problem, const ConvWeights& weights, std::byte* data) const;
  void write_params(const ConvProblem& problem, std::byte* params) const;
};

}  // namespace plumb::inline vector
