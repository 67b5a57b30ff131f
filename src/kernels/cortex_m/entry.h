// Declares the entry points of kernels/cortex_m/. Each exists only in a build for a core that has
// its instructions; elsewhere its source compiles to nothing.
#pragma once

#include "core/cortex_m.h"
#include "kernels/api/kernel.h"

namespace plumb::cortex_m {

inline constexpr std::int32_t kWordBytes = 4;
inline constexpr std::int32_t kVectorBytes = 16;

// All are for int8. See conv_layout.h.
KernelFunction dsp_conv, helium_conv;
KernelFunction dsp_depthwise, helium_depthwise;

// As their namesakes in kernels/portable/arithmetic.h. A pooling needs a word's worth of channels
// on the DSP extension, and a vector's on Helium.
KernelFunction dsp_linear_sum, helium_linear_sum;
KernelFunction dsp_max_pool, helium_max_pool;
KernelFunction dsp_average_pool, helium_average_pool;
KernelFunction dsp_scaled_sum, helium_scaled_sum;

// As reference::add_quantized, for a left shift of at most 20 and ratios below one.
KernelFunction dsp_add, helium_add;

}  // namespace plumb::cortex_m
