// The packed bytes of the Cortex-M convolutions: a PackedLayer, then one block after another.
//
//   kernel             a block is    and holds
//   dsp_conv           1 channel     bias, weights in fours, Scaling
//   helium_conv        4 channels    biases, mantissas, shifts, then 16 weights of each in turn
//   dsp_depthwise      4 channels    biases, a unit of weights per column and row triple, Scalings
//   helium_depthwise   16 channels   each lane's input channel, a vector of weights per tap, then
//                                    biases, mantissas and shifts for each vector of sums
//
// Every bias includes the input zero point's share of the sum, and padding reads as that zero
// point.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "kernels/api/conv.h"
#include "kernels/cortex_m/entry.h"
#include "kernels/cortex_m/requantization.h"

namespace plumb::cortex_m {

struct Schedule {
  Finish finish = Finish::general;
  std::int32_t block_bytes = 0;
  std::int32_t pixels = 0;  // How many output pixels' inputs the scratch holds.
  // The scratch is a table of input rows, the prepared inputs, and a spare area. These are offsets.
  std::int32_t prepared = 0;
  std::int32_t spare = 0;
};

struct PackedLayer : ConvParams {
  Schedule schedule;

  [[nodiscard]] constexpr OutputRange output_range() const {
    return {output_zero_point, stored_bounds};
  }
};

inline constexpr std::int32_t kHeliumConvLanes = 4;
inline constexpr std::int32_t kDspDepthwiseLanes = 4;

// A layer of few channels leaves out the odd bytes of each vector, and half of the work.
constexpr std::int32_t helium_depthwise_lanes(const ConvParams& p) {
  return p.output_channels() > kVectorBytes / 2 ? kVectorBytes : kVectorBytes / 2;
}

// Three rows of one column of four channels, as int16. `smlad` takes a channel's upper two rows in
// one instruction.
struct DepthwiseUnit {
  static constexpr std::int32_t kRows = 3;

  std::int16_t upper[kDspDepthwiseLanes][2];
  std::int16_t lower[kDspDepthwiseLanes];  // Channels 0, 2, 1, 3, as `sxtb16` leaves them.
};

// dsp_depthwise keeps this much about each three rows of its window.
inline constexpr std::int32_t kRowTripleBytes = 4 * kWordBytes;

// A depthwise layer's last block moves back to end with the channels, so that no lane idles past
// them.
constexpr std::int32_t block_channel(std::int32_t block, std::int32_t lanes,
                                     std::int32_t channels) {
  return std::max<std::int32_t>(std::min(block * lanes, channels - lanes), 0);
}

// An output pixel's terms are one input pixel's channels, so they can be read where they lie.
constexpr bool is_pointwise(const ConvParams& p) {
  return p.taps() == 1 && !p.y.padded() && !p.x.padded();
}

constexpr bool dsp_reads_in_place(const ConvParams& p) {
  return is_pointwise(p) && p.terms() % kWordBytes == 0;
}

// Whether dsp_depthwise copies a block's inputs into whole words before it reads them.
constexpr bool dsp_stages_lanes(const ConvParams& p) {
  return p.group_outputs > 1 || p.groups < kDspDepthwiseLanes;
}

// Outputs that lie `period` apart read columns of one comb, whose teeth are a dilation apart. Along
// the comb the filter has no dilation, and moves by `advance` teeth.
struct Comb {
  std::int32_t period;
  std::int32_t advance;

  static constexpr Comb of(const WindowAxis& axis) {
    const std::int32_t divisor = std::gcd(axis.stride, axis.dilation);
    return {axis.dilation / divisor, axis.stride / divisor};
  }
};

}  // namespace plumb::cortex_m
