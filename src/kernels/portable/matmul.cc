#include "kernels/portable/matmul.h"

#include "kernels/api/dynamic_range.h"
#include "kernels/portable/plain_steps.h"

namespace plumb::portable {
namespace {

// One row of a tile.
struct TileRow {
  const std::byte* left;
  std::byte* output;
};

TileRow row_of(const MatmulTile& tile, const MatmulParams& p, std::ptrdiff_t row) {
  return {tile.left + row * p.left_stride, tile.output + row * p.output_stride};
}

const std::byte* strip_of(const MatmulTile& tile, const MatmulParams& p, std::ptrdiff_t strip) {
  return tile.right + strip * p.strip_stride;
}

// Stores sum_of(left row, steps of a column) for each output of the tile.
template <class SumOf>
void multiply_integers(const KernelCall& call, const MatmulParams& p, const SumOf& sum_of) {
  const MatmulTile tile = locate_tile(call, p);
  for (std::int32_t y = 0; y < tile.rows; ++y) {
    const TileRow row = row_of(tile, p, y);
    for (std::int32_t column = tile.strips.begin; column < tile.strips.end; ++column) {
      store_integer_sum(p, call.params + sizeof p, tile.bias,
                        sum_of(row.left, strip_of(tile, p, column)), row.output, column);
    }
  }
}

}  // namespace

void matmul_float(const KernelCall& call) {
  constexpr std::int32_t kColumns = kFloatStrips.columns;
  const auto p = load<MatmulParams>(call.params);
  const MatmulTile tile = locate_tile(call, p);
  for (std::int32_t strip = tile.strips.begin; strip < tile.strips.end; ++strip) {
    const std::int32_t first = strip * kColumns;
    for (std::int32_t y = 0; y < tile.rows; ++y) {
      const TileRow row = row_of(tile, p, y);
      const std::byte* step = strip_of(tile, p, strip);
      float sums[kColumns] = {};
      for (std::int32_t k = 0; k < p.right.depth; ++k, step += sizeof sums) {
        const auto value = load<float>(row.left, k);
        PLUMB_UNROLL (lane, kColumns) sums[lane] += value * load<float>(step, lane);
      }
      for (std::int32_t lane = 0; lane < kColumns && first + lane < p.right.columns; ++lane) {
        store_real_sum(p, tile.bias, sums[lane], row.output, first + lane);
      }
    }
  }
}

void matmul_8bit(const KernelCall& call) {
  const auto p = load<MatmulParams>(call.params);
  const std::uint8_t flip = sign_flip(p.left_type);
  multiply_integers(call, p, [&](const std::byte* left, const std::byte* steps) {
    // Both factors fit in 16 bits, which lets a compiler multiply them in pairs.
    const auto left_zero = static_cast<std::int16_t>(p.left_zero_point + flip);
    const auto right_zero = static_cast<std::int16_t>(p.right_zero_point);
    std::uint32_t sum = 0;
    for_each_narrow_value(steps, p.right.value_bits, p.right.depth, [&](std::int32_t k, int value) {
      sum += static_cast<std::int16_t>((load<std::uint8_t>(left, k) ^ flip) - left_zero) *
             static_cast<std::int16_t>(value - right_zero);
    });
    return static_cast<std::int32_t>(sum);
  });
}

void matmul_int16(const KernelCall& call) {
  const auto p = load<MatmulParams>(call.params);
  multiply_integers(call, p, [&](const std::byte* left, const std::byte* steps) {
    std::int64_t sum = 0;
    const auto add = [&](std::int32_t k, std::int32_t value) {
      sum += std::int64_t{load<std::int16_t>(left, k)} * (value - p.right_zero_point);
    };
    if (p.right.value_bits == 16) {
      for (std::int32_t k = 0; k < p.right.depth; ++k) add(k, load<std::int16_t>(steps, k));
    } else {
      for_each_narrow_value(steps, p.right.value_bits, p.right.depth, add);
    }
    return sum;
  });
}

void matmul_dynamic_range(const KernelCall& call) {
  const auto p = load<MatmulParams>(call.params);
  const MatmulTile tile = locate_tile(call, p);
  for (std::int32_t y = 0; y < tile.rows; ++y) {
    const TileRow row = row_of(tile, p, y);
    const DynamicRange range = range_of_values(row.left, p.right.depth, p.symmetric);
    const auto zero_point = static_cast<std::int16_t>(range.zero_point);
    quantize_values(row.left, p.right.depth, range, call.scratch);
    for (std::int32_t column = tile.strips.begin; column < tile.strips.end; ++column) {
      const PlainColumn right(p.right, strip_of(tile, p, column));
      const std::byte* stored = call.scratch;
      float real = 0;
      for (std::int32_t span = 0; span < p.right.spans; ++span, stored += p.right.span_depth) {
        std::uint32_t sum = 0;
        for_each_narrow_value(
            right.steps(span), p.right.value_bits, p.right.span_depth,
            [&](std::int32_t k, int value) {
              sum += static_cast<std::int16_t>(load<std::int8_t>(stored, k) - zero_point) *
                     static_cast<std::int16_t>(value);
            });
        real +=
            static_cast<float>(static_cast<std::int32_t>(sum)) * (right.scale(span) * range.scale);
      }
      store_real_sum(p, tile.bias, real, row.output, column);
    }
  }
}

void matmul_weights_only(const KernelCall& call) {
  const auto p = load<MatmulParams>(call.params);
  const MatmulTile tile = locate_tile(call, p);
  for (std::int32_t y = 0; y < tile.rows; ++y) {
    const TileRow row = row_of(tile, p, y);
    for (std::int32_t column = tile.strips.begin; column < tile.strips.end; ++column) {
      const PlainColumn right(p.right, strip_of(tile, p, column));
      float real = 0;
      for (std::int32_t span = 0; span < p.right.spans; ++span) {
        const std::int32_t first = span * p.right.span_depth;
        const auto zero_point = static_cast<std::int32_t>(right.zero_point(span));
        float sum = 0;
        for_each_narrow_value(right.steps(span), p.right.value_bits, p.right.span_depth,
                              [&](std::int32_t k, int value) {
                                sum += load<float>(row.left, first + k) *
                                       static_cast<float>(value - zero_point);
                              });
        real += sum * right.scale(span);
      }
      store_real_sum(p, tile.bias, real, row.output, column);
    }
  }
}

}  // namespace plumb::portable
