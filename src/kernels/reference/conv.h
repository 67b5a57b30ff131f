// The definition of convolution, for every type and geometry.
#pragma once

#include "kernels/api/conv.h"

namespace plumb::reference {

// The packed weights hold, for each output channel, this and then its weights as {row, column,
// input}.
struct ChannelHeader {
  std::int64_t integer_bias;
  Multiplier multiplier;
  float float_bias;
  std::int32_t reserved;
};

inline std::int64_t channel_bytes(const ConvParams& p) {
  const std::int64_t weight_bytes = is_float(p.type) ? sizeof(float) : sizeof(std::int16_t);
  return std::int64_t{sizeof(ChannelHeader)} + p.terms() * weight_bytes;
}

KernelFunction conv;

// Defined in conv_packer.cc.
KernelNeeds conv_needs(const ConvProblem& p);
ConvPackFunction pack_conv;
KernelFunction pack_conv_deferred;  // See kernels/api/deferred_pack.h.

}  // namespace plumb::reference
