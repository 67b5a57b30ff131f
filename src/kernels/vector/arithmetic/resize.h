// Bilinear resizing on vectors. See kernels/api/resize.h.
#pragma once

#include "kernels/api/resize.h"
#include "kernels/vector/common/entry.h"

namespace plumb {

PLUMB_DECLARE_VECTOR_KERNEL(resize_bilinear_f32);
PLUMB_DECLARE_VECTOR_KERNEL(resize_bilinear_u8);
PLUMB_DECLARE_VECTOR_KERNEL(resize_bilinear_i8);

// For exact weights that need so few bits, rows and columns together, that sums fit in 16.
inline constexpr std::int32_t kCoarseWeightBits = 8;
PLUMB_DECLARE_VECTOR_KERNEL(resize_coarse_u8);
PLUMB_DECLARE_VECTOR_KERNEL(resize_coarse_i8);

}  // namespace plumb
