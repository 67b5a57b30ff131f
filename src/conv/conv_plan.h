// Chooses a convolution's kernel and packs for it. The library and the engine both come through
// here.
#pragma once

#include <cstddef>
#include <span>

#include "conv/problem.h"
#include "kernels/api/conv.h"

namespace plumb::conv {

// Every kernel that this build knows, a list per family, the most specialized first.
using ConvKernelList = std::span<const ConvKernel> (*)();
std::span<const ConvKernelList> conv_kernel_table();

struct ConvPlan {
  ConvProblem problem;
  const ConvKernel* kernel = nullptr;
  KernelNeeds needs;

  [[nodiscard]] std::size_t packed_bytes() const { return sizeof(ConvParams) + needs.data_bytes; }
};

// Takes the first kernel in the table that the target includes and that accepts the problem.
Result<ConvPlan> plan_conv(const ConvProblem& problem, Target target);

// Takes the given kernel, which must accept the problem.
Result<ConvPlan> plan_conv(const ConvProblem& problem, const ConvKernel& kernel);

// Writes plan.packed_bytes(). `bias` may be null.
void pack_conv(const ConvPlan& plan, const ConvSpec& spec, const std::byte* filter,
               const std::byte* bias, std::byte* packed);

}  // namespace plumb::conv
