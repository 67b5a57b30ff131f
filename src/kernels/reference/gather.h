// Copies slices that indices from data choose. See kernels/api/movement.h.
#pragma once

#include "kernels/api/movement.h"

namespace plumb::reference {

KernelFunction gather;

}  // namespace plumb::reference
