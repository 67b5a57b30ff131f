#pragma once

#include <cstddef>

#include "kernels/api/layer_norm.h"

namespace plumb::reference {

KernelFunction layer_norm;

// Normalizes one item of the call. It rounds as the operators that it stands for do.
void normalize_item(const KernelCall& call, const std::byte* input, std::byte* output);

}  // namespace plumb::reference
