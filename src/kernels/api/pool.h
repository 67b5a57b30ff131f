// What pooling kernels share. A reduction over adjacent axes is a pooling too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.h"
#include "core/fixed_point.h"
#include "kernels/api/kernel.h"
#include "kernels/api/number.h"

namespace plumb::inline kernels {

// NHWC, without dilation, and with some input under every window. A tile's blocks are channels.
struct PoolParams {
  // The most taps for a kernel that sums 8-bit values in 32 bits.
  static constexpr std::int32_t kMaxByteTaps = 1 << 22;

  Window2D window = {};
  std::int32_t channels = 1;
  DType type = DType::float32;
  std::uint8_t padding[3] = {};
  RealRange real_bounds = {};
  IntegerRange stored_bounds = {};

  // Whether the stored values under any window add up to at most 2^30.
  [[nodiscard]] constexpr bool sums_fit_32_bits() const {
    const std::int64_t taps = std::int64_t{std::min(window.y.filter, window.y.input)} *
                              std::min(window.x.filter, window.x.input);
    return taps * (is_8bit(type) ? 1 : 256) <= kMaxByteTaps;
  }
};

// Turns the sum of a fixed number of stored values into a stored MEAN or SUM.
struct SumScaling {
  std::int32_t bias = 0;  // Cancels the zero points.
  Multiplier multiplier = {};
  std::int32_t output_zero_point = 0;

  // Not yet clamped.
  [[nodiscard]] constexpr std::int64_t apply(std::int32_t sum) const {
    return std::int64_t{rescale(wrapping_add(sum, bias), multiplier)} + output_zero_point;
  }
};

// For 8-bit values whose sums, once shifted left by the multiplier, fit in 32 bits.
using ScaledSumParams = ParamsOf<PoolParams, SumScaling>;

// The input under one window, from the tile's first channel on.
struct Patch {
  const std::byte* corner = nullptr;
  std::int32_t rows = 0;
  std::int32_t columns = 0;
  std::int32_t row_stride = 0;
  std::int32_t column_stride = 0;
  std::int32_t ring_rows = 0;
  std::int32_t rows_before_wrap = 0;

  [[nodiscard]] PLUMB_ALWAYS_INLINE std::int32_t taps() const { return rows * columns; }

  [[nodiscard]] PLUMB_ALWAYS_INLINE const std::byte* row(std::int32_t y) const {
    return corner + std::ptrdiff_t{y < rows_before_wrap ? y : y - ring_rows} * row_stride;
  }

  // Calls `visit` with the address of each pixel, in order.
  template <class Visit>
  PLUMB_ALWAYS_INLINE void for_each_tap(const Visit& visit) const {
    for (std::int32_t y = 0; y < rows; ++y) {
      const std::byte* const first = row(y);
      for (std::ptrdiff_t x = 0; x < columns; ++x) visit(first + x * column_stride);
    }
  }
};

// Calls `visit(patch, output)` for each pixel of the tile.
template <class Visit>
PLUMB_INLINE void for_each_patch(const KernelCall& call, const PoolParams& p, const Visit& visit) {
  const Tile tile = call.tile;
  const WindowAxis& down = p.window.y;
  const WindowAxis& across = p.window.x;
  const auto element_bytes = static_cast<std::int32_t>(size_of(p.type));
  const auto from = ByteStrides::nhwc(down.input, across.input, p.channels, element_bytes);
  const auto to = ByteStrides::nhwc(down.output, across.output, p.channels, element_bytes);
  const std::int32_t first_channel = tile.blocks.begin * element_bytes;

  Patch patch = {
      .row_stride = from.row, .column_stride = from.column, .ring_rows = call.inputs[0].ring_rows};
  for (std::int32_t y = tile.rows.begin; y < tile.rows.end; ++y) {
    const Range rows = down.sources({y, y + 1});
    const std::byte* input = call.inputs[0].row(tile.image, rows.begin, from) + first_channel;
    std::byte* output = call.outputs[0].row(tile.image, y, to) + first_channel;
    patch.rows = rows.size();
    patch.rows_before_wrap =
        patch.ring_rows == 0 ? patch.rows : patch.ring_rows - call.inputs[0].slot(rows.begin);
    for (std::int32_t x = tile.columns.begin; x < tile.columns.end; ++x) {
      const Range columns = across.sources({x, x + 1});
      patch.corner = input + columns.begin * from.column;
      patch.columns = columns.size();
      visit(patch, output + x * to.column);
    }
  }
}

// Rounds to nearest, with ties away from zero.
template <class Sum>
constexpr Sum rounded_average(Sum sum, std::int32_t count) {
  return (sum > 0 ? sum + count / 2 : sum - count / 2) / count;
}

}  // namespace plumb::inline kernels
