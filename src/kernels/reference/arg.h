// The definition of ARG_MAX and ARG_MIN. See kernels/api/arg.h.
#pragma once

#include "kernels/api/arg.h"

namespace plumb::reference {

// Some columns of one row.
void arg_extreme_columns(const ArgParams& p, const std::byte* input, std::byte* output,
                         std::int32_t columns);

KernelFunction arg_extreme;

}  // namespace plumb::reference
