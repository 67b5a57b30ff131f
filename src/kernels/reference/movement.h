// The definitions of the kernels that only move elements. See kernels/api/movement.h.
#pragma once

#include "kernels/api/movement.h"

namespace plumb::reference {

KernelFunction strided_copy;
KernelFunction pad;

}  // namespace plumb::reference
