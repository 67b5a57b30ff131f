// Sizes and packs the convolutions of column_conv.h. This is portable code, which any host can run.
#pragma once

#include "kernels/api/conv.h"
#include "kernels/cortex_m/products.h"

namespace plumb::cortex_m {

// Whether the kernel for weights of `kBits` bits takes the layer.
template <int kBits>
bool accepts_columns(const ConvProblem& p);

template <Extension kExtension>
struct ColumnPacker {
  static KernelNeeds needs(const ConvProblem& p);
  static void pack(const ConvProblem& p, const ConvWeights& weights, std::byte* packed);
  static void write_params(const ConvProblem& p, std::byte* params);
};

}  // namespace plumb::cortex_m
