#include "kernels/reference/conv.h"

#include <algorithm>
#include <type_traits>

#include "core/bytes.h"
#include "core/half.h"

namespace plumb::reference {
namespace {

// An output's place, and the taps of its window that are not padding.
struct OutputPixel {
  std::int32_t y;
  std::int32_t x;
  Range rows;
  Range columns;
};

template <class T, class Sum, class Weight>
Sum window_sum(const ConvParams& p, const KernelCall& call, const std::byte* weights,
               const OutputPixel& at, std::int32_t group) {
  const auto [y, x, rows, columns] = at;
  Sum sum = 0;
  for (std::int32_t ky = rows.begin; ky < rows.end; ++ky) {
    const std::byte* row = call.inputs[0].row(call.tile.image, p.y.source(y, ky), p.input);
    for (std::int32_t kx = columns.begin; kx < columns.end; ++kx) {
      const std::byte* pixel = row + p.x.source(x, kx) * p.input.column;
      for (std::int32_t i = 0; i < p.group_inputs; ++i) {
        const auto value = load<T>(pixel + (group * p.group_inputs + i) * p.input.channel);
        const auto weight = load<Weight>(weights, (ky * p.x.filter + kx) * p.group_inputs + i);
        sum += (static_cast<Sum>(value) - static_cast<Sum>(p.input_zero_point)) * weight;
      }
    }
  }
  return sum;
}

template <class T>
T output_value(const ConvParams& p, const KernelCall& call, const OutputPixel& at,
               std::int32_t channel) {
  const std::byte* packed = packed_weights(call) + channel * channel_bytes(p);
  const auto header = load<ChannelHeader>(packed);
  const std::byte* weights = packed + sizeof header;
  const std::int32_t group = channel / p.group_outputs;
  if constexpr (std::is_integral_v<T>) {
    const auto products = window_sum<T, std::int64_t, std::int16_t>(p, call, weights, at, group);
    const auto sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(products) +
                                               static_cast<std::uint64_t>(header.integer_bias));
    const std::int64_t scaled = p.wide_sums
                                    ? rescale_wide(sum, header.multiplier)
                                    : rescale(static_cast<std::int32_t>(sum), header.multiplier);
    return static_cast<T>(p.stored_bounds.clamp(scaled + p.output_zero_point));
  } else {
    const float sum = window_sum<T, float, float>(p, call, weights, at, group) + header.float_bias;
    return static_cast<T>(std::clamp(sum, p.lower, p.upper));
  }
}

template <class T>
void compute_tile(const ConvParams& p, const KernelCall& call) {
  const Tile& tile = call.tile;
  for (std::int32_t y = tile.rows.begin; y < tile.rows.end; ++y) {
    std::byte* row = call.outputs[0].row(tile.image, y, p.output);
    for (std::int32_t x = tile.columns.begin; x < tile.columns.end; ++x) {
      const OutputPixel at = {y, x, p.y.taps(y), p.x.taps(x)};
      for (std::int32_t channel = tile.blocks.begin; channel < tile.blocks.end; ++channel) {
        store(row + x * p.output.column + channel * p.output.channel, 0,
              output_value<T>(p, call, at, channel));
      }
    }
  }
}

}  // namespace

void conv(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  switch (p.type) {
    case DType::float32:
      return compute_tile<float>(p, call);
    case DType::float16:
      return compute_tile<Half>(p, call);
    case DType::int8:
      return compute_tile<std::int8_t>(p, call);
    case DType::uint8:
      return compute_tile<std::uint8_t>(p, call);
    default:
      return compute_tile<std::int16_t>(p, call);
  }
}

}  // namespace plumb::reference
