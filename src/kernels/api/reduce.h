// What reductions over any set of axes are told. A tile's blocks are elements of the flat output.
#pragma once

#include <cstdint>

#include "kernels/api/pool.h"

namespace plumb::inline kernels {

enum class Reducer : std::int32_t { max, mean, min, product, sum };

struct ReduceParams {
  struct Axis {
    std::int32_t size = 1;
    std::int32_t stride = 0;  // In elements of the input.
  };
  // Neighbours of a kind are merged, so the two kinds alternate.
  static constexpr int kMaxAxes = Shape::kMaxRank / 2;

  Axis kept[kMaxAxes] = {};  // Innermost first.
  Axis reduced[kMaxAxes] = {};
  std::int32_t count = 0;  // Of the inputs to each output.
  Reducer reducer = Reducer::sum;
  DType type = DType::float32;
  std::uint8_t padding = 0;
  std::int16_t input_zero_point = 0;
  // For quantized values. A product adds the bias to each factor, and rescales once for each.
  SumScaling scaling = {};

  // Whether the values are bytes, and `scaling.apply` is right for every sum of them.
  [[nodiscard]] constexpr bool bytes_sum_in_32_bits() const {
    const std::int32_t left_shift = std::max<std::int32_t>(scaling.multiplier.shift, 0);
    return is_8bit(type) && count <= PoolParams::kMaxByteTaps >> left_shift;
  }
};

}  // namespace plumb::inline kernels
