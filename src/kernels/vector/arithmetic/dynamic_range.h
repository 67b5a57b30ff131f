// Vector forms of kernels/reference/dynamic_range.h, with the same results.
#pragma once

#include "kernels/vector/common/entry.h"

namespace plumb {

PLUMB_DECLARE_VECTOR_KERNEL(measure_range);
PLUMB_DECLARE_VECTOR_KERNEL(quantize_to_range);
PLUMB_DECLARE_VECTOR_KERNEL(quantize_to_bytes);  // Likewise, as uint8 that keep their zero point.
PLUMB_DECLARE_VECTOR_KERNEL(scale_from_range);

}  // namespace plumb
