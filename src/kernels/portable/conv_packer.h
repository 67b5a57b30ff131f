// Sizes and packs the portable convolutions.
#pragma once

#include "kernels/api/conv.h"
#include "kernels/portable/conv_blocks.h"

namespace plumb::portable {

// `Blocks` is one of the blockings of conv_blocks.h.
template <class Blocks>
struct ConvPacker {
  static KernelNeeds needs(const ConvProblem& p);
  static void pack(const ConvProblem& p, const ConvWeights& weights, std::byte* data);
};

// The same packers as kernels. See kernels/api/deferred_pack.h.
KernelFunction pack_integer_depthwise, pack_float_depthwise;
KernelFunction pack_integer_conv, pack_float_conv;
KernelFunction pack_channelwise;

}  // namespace plumb::portable
