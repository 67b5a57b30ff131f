// Reductions over any set of axes. A tile's blocks are elements of the flat output.
#pragma once

#include <cstdint>

#include "kernels/api/pool.h"

namespace plumb::reference {

enum class Reducer : std::int32_t { max, mean, min, product, sum };

struct ReduceParams {
  struct Axis {
    std::int32_t size = 1;
    std::int32_t stride = 0;  // In elements of the input.
  };
  // Neighbours of a kind are merged, so the two kinds alternate.
  static constexpr int kMostAxes = Shape::kMaxRank / 2;

  Axis kept[kMostAxes] = {};  // Innermost first.
  Axis reduced[kMostAxes] = {};
  std::int32_t count = 0;  // Of the inputs to each output.
  Reducer reducer = Reducer::sum;
  DType type = DType::float32;
  std::uint8_t padding[3] = {};
  // For quantized values. A product adds the bias to each factor, and rescales once for each.
  SumScaling scaling = {};
};

KernelFunction reduce_float;
KernelFunction reduce_integer;  // Sums and products wrap.
KernelFunction sum_quantized;   // And MEAN.
KernelFunction product_quantized;

}  // namespace plumb::reference
