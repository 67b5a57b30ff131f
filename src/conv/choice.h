// Chooses a convolution's kernel and packs for it. The library and the engine both come through
// here.
#pragma once

#include <cstddef>

#include "conv/problem.h"
#include "kernels/api/conv.h"

namespace plumb::conv {

struct ConvChoice {
  ConvProblem problem;
  const ConvKernel* row = nullptr;
  KernelNeeds needs;

  [[nodiscard]] std::size_t packed_bytes() const { return sizeof(ConvParams) + needs.data_bytes; }
};

// Takes the cheapest kernel in the table that the target can run and that accepts the problem.
Result<ConvChoice> choose_kernel(const ConvProblem& problem, Target target);

// Takes the given kernel, which must accept the problem.
Result<ConvChoice> choose_kernel(const ConvProblem& problem, const ConvKernel& row);

// Writes choice.packed_bytes(). `bias` may be null.
void pack_conv(const ConvChoice& choice, const ConvSpec& spec, const std::byte* filter,
               const std::byte* bias, std::byte* packed);

}  // namespace plumb::conv
