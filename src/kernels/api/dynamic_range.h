// What the kernels around a dynamic-range layer are told.
//
// TFLite quantizes each image of such a layer's input to int8 as it runs, sums in integers, and
// scales the sums back. Here those integers stay in float32, where sums below 2^24 are exact in any
// order, so that the float convolutions do the work. Where the target has a kernel for
// ConvOutput::float_sums, the input is quantized to bytes instead, and those are multiplied.
#pragma once

#include <cstdint>

#include "core/bytes.h"
#include "core/compiler.h"
#include "kernels/api/kernel.h"
#include "kernels/api/number.h"

namespace plumb::inline kernels {

// One image's quantization: stored = clamp(round(zero_point + x * gain), lowest, 127).
struct DynamicRange {
  float scale = 1;
  float gain = 1;
  float zero_point = 0;
  float lowest = -128;
};

// Added to `stored`, to make it uint8.
inline constexpr std::int32_t kDynamicByteOffset = 128;

// Of float32 images. A tile's rows are pixels.
struct DynamicRangeParams {
  std::int32_t pixels = 1;
  std::int32_t channels = 1;
  RealRange bounds = {};
  bool symmetric = false;
  bool filter_scale_first = false;  // (sum * filter scale) * scale, not sum * (their product).
  std::uint16_t padding = 0;

  // In bytes.
  [[nodiscard]] PLUMB_ALWAYS_INLINE std::ptrdiff_t offset(std::int32_t image,
                                                          std::int32_t pixel) const {
    return (std::ptrdiff_t{image} * pixels + pixel) * channels * std::ptrdiff_t{sizeof(float)};
  }
};

}  // namespace plumb::inline kernels
