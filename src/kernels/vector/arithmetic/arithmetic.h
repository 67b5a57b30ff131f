// The vector kernels of the elementwise, pooling and reducing operators. Each takes the parameters
// of its family in kernels/table/families.h. Integer results equal the reference's. So do floats,
// except for sums, which are added in another order, and for transcendental functions.
#pragma once

#include <cstdint>

#include "kernels/vector/common/entry.h"

namespace plumb {

PLUMB_DECLARE_VECTOR_KERNEL(function_float);
PLUMB_DECLARE_VECTOR_KERNEL(clamp_float);
PLUMB_DECLARE_VECTOR_KERNEL(requantize);  // From int16.
PLUMB_DECLARE_VECTOR_KERNEL(lookup_8bit);
PLUMB_DECLARE_VECTOR_KERNEL(logistic_int16);  // Both for constants that fit in a word.
PLUMB_DECLARE_VECTOR_KERNEL(tanh_int16);
PLUMB_DECLARE_VECTOR_KERNEL(quantize);
PLUMB_DECLARE_VECTOR_KERNEL(dequantize);
PLUMB_DECLARE_VECTOR_KERNEL(widen_float16);  // A cast to float32.
PLUMB_DECLARE_VECTOR_KERNEL(ramp_8bit);

PLUMB_DECLARE_VECTOR_KERNEL(binary_float);       // All but floor_div.
PLUMB_DECLARE_VECTOR_KERNEL(extreme_quantized);  // As binary_integer, for maximum and minimum.
PLUMB_DECLARE_VECTOR_KERNEL(linear_sum_8bit);
PLUMB_DECLARE_VECTOR_KERNEL(add_quantized);
PLUMB_DECLARE_VECTOR_KERNEL(mul_quantized);
PLUMB_DECLARE_VECTOR_KERNEL(squared_difference_quantized);  // For int8.
PLUMB_DECLARE_VECTOR_KERNEL(prelu_quantized);

PLUMB_DECLARE_VECTOR_KERNEL(max_pool);  // For float32 and the quantized types.
PLUMB_DECLARE_VECTOR_KERNEL(average_pool_float);
PLUMB_DECLARE_VECTOR_KERNEL(average_pool_quantized);  // For sums of at most 2^30.
PLUMB_DECLARE_VECTOR_KERNEL(scaled_sum_8bit);
PLUMB_DECLARE_VECTOR_KERNEL(argmax_pool);
PLUMB_DECLARE_VECTOR_KERNEL(max_unpool);

// As the reference's reductions, for a sum or mean of at most 2^22 adjacent values.
PLUMB_DECLARE_VECTOR_KERNEL(mean_runs_float);
PLUMB_DECLARE_VECTOR_KERNEL(sum_runs_8bit);

// The next two count the positions along a last axis in 16-bit lanes, which limits its length.
inline constexpr std::int32_t kMaxVectorAxisLength = 32000;
PLUMB_DECLARE_VECTOR_KERNEL(arg_extreme);
PLUMB_DECLARE_VECTOR_KERNEL(softmax_8bit);
PLUMB_DECLARE_VECTOR_KERNEL(softmax_float);

PLUMB_DECLARE_VECTOR_KERNEL(layer_norm);

PLUMB_DECLARE_VECTOR_KERNEL(select_elements);  // For elements of 1 or 4 bytes.

// As strided_copy, for runs of 1, 2 or 4 bytes that are adjacent in the target along the last axis,
// and in the source along the one before.
PLUMB_DECLARE_VECTOR_KERNEL(transposing_copy);

}  // namespace plumb
