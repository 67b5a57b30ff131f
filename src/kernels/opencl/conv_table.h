// Chooses and packs for the OpenCL convolutions. Packed bytes suit every device.
//
// The packed weights start with arrays with a value per slot: the bias and, for 8-bit data, the
// mantissas and the shifts. Then come the weights as {slot / block, row, column, input,
// slot % block}: float, or int16 without their zero points. A slot is an output channel or padding.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "kernels/api/conv.h"

namespace plumb::opencl {

// In the order of `conv_kernels`.
enum class ConvMethod : std::uint8_t {
  depthwise_3x3,
  depthwise,
  pointwise,
  conv,
  depthwise_3x3_nchw,
  depthwise_nchw,
  conv_nchw,
};

// For a convolution that one of the kernels accepts.
ConvMethod method_of(const ConvParams& params);

// How many taps apart the windows of outputs lie, among those that share taps.
constexpr std::int32_t stride_in_taps(const WindowAxis& axis) {
  return axis.stride / std::gcd(axis.stride, axis.dilation);
}

struct ConvPacking {
  static constexpr std::int32_t kBlock = 16;

  std::int64_t group_slots = 0;  // From one group's first channel to the next one's.
  std::int64_t slots = 0;
  std::int64_t block = 0;
  std::int64_t weights_offset = 0;
};

ConvPacking packing_of(const ConvParams& params);

// They have no entry points: opencl/ runs them.
std::span<const ConvKernel> conv_kernels();

}  // namespace plumb::opencl
