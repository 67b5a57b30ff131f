// Copies a whole tensor. See kernels/api/movement.h.
#pragma once

#include "kernels/api/movement.h"

namespace plumb::reference {

KernelFunction copy;

}  // namespace plumb::reference
