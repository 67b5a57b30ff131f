// Sizes and packs the Cortex-M convolutions. This is portable code, which any host can run.
#pragma once

#include "kernels/api/conv.h"
#include "kernels/cortex_m/requantization.h"

namespace plumb::cortex_m {

bool accepts_conv(const ConvProblem& p);
bool accepts_depthwise(const ConvProblem& p);
bool accepts_lone_depthwise(const ConvProblem& p);

Rescaling choose_rescaling(const ConvProblem& p, const ConvWeights& weights);

// The bytes that a pass of widened patches may take.
std::int32_t staging_budget(const ConvProblem& p);

// How each kernel is sized and packed. conv_layout.h draws the results.
struct DspConv;
struct DspDepthwise;
struct DspLoneDepthwise;
struct HeliumConv;
struct HeliumDepthwise;

template <class Method>
struct ConvPacker {
  static KernelNeeds needs(const ConvProblem& p);
  static void pack(const ConvProblem& p, const ConvWeights& weights, std::byte* packed);
  static void write_params(const ConvProblem& p, std::byte* params);
};

// The same packers as kernels. See kernels/api/deferred_pack.h.
KernelFunction pack_dsp_conv, pack_dsp_depthwise, pack_dsp_lone_depthwise, pack_helium_conv,
    pack_helium_depthwise;

}  // namespace plumb::cortex_m
