// The convolutions' part of the kernel table. They are one family, whose rows also size and pack
// their weights.
#pragma once

#include <span>

#include "kernels/api/conv.h"

namespace plumb::table {

using ConvRows = std::span<const ConvKernel>();

ConvRows cortex_m_convolutions;
ConvRows scalar_convolutions;  // The portable ones, and the reference.

// Every list of rows in this build.
std::span<ConvRows* const> convolutions();

// Never null, since the reference accepts every problem.
const ConvKernel* choose_convolution(const ConvProblem& problem, Features available);

}  // namespace plumb::table
