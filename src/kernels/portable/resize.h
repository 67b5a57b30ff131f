// See kernels/api/resize.h.
#pragma once

#include "kernels/api/resize.h"

namespace plumb::portable {

KernelFunction resize_nearest;

}  // namespace plumb::portable
