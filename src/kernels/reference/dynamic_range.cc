#include "kernels/reference/dynamic_range.h"

#include <algorithm>
#include <cmath>

namespace plumb::reference {

DynamicRange choose_range(float minimum, float maximum, bool symmetric) {
  if (minimum == maximum) return {};
  if (symmetric) {
    const float reach = std::max(-minimum, maximum);
    return {reach / 127, 127 / reach, 0, -127};
  }
  // The zero point comes from the end that is nearer to zero, where it has the smaller error.
  const double step = double{maximum - minimum} / 255;
  const double below = -minimum / step;
  const double above = maximum / step;
  const double zero_point = 128 + below < 127 + above ? below - 128 : 127 - above;
  const auto scale = static_cast<float>(step);
  return {scale, 1 / scale, static_cast<float>(std::round(std::clamp(zero_point, -128.0, 127.0)))};
}

void measure_range(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const std::byte* image = call.inputs[0].data + p.offset(call.tile.image, 0);
  float minimum = 0;
  float maximum = 0;
  for (std::int32_t i = 0; i < p.pixels * p.channels; ++i) {
    minimum = std::min(minimum, load<float>(image, i));
    maximum = std::max(maximum, load<float>(image, i));
  }
  store(call.outputs[0].data, call.tile.image, choose_range(minimum, maximum, p.symmetric));
}

void quantize_to_range(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const auto range = load<DynamicRange>(call.inputs[1].data, call.tile.image);
  const std::ptrdiff_t first = p.offset(call.tile.image, call.tile.rows.begin);
  for (std::int32_t i = 0; i < call.tile.rows.size() * p.channels; ++i) {
    const float x = load<float>(call.inputs[0].data + first, i);
    const float stored = std::round(range.zero_point + x * range.gain);
    // NaN becomes the lowest value.
    store(call.outputs[0].data + first, i,
          std::min(std::max(range.lowest, stored), 127.0F) - range.zero_point);
  }
}

void scale_from_range(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const float scale = load<DynamicRange>(call.inputs[1].data, call.tile.image).scale;
  for (std::int32_t pixel = call.tile.rows.begin; pixel < call.tile.rows.end; ++pixel) {
    const std::ptrdiff_t first = p.offset(call.tile.image, pixel);
    for (std::int32_t c = 0; c < p.channels; ++c) {
      const float sum = load<float>(call.inputs[0].data + first, c);
      const float filter_scale = load<float>(call.params + sizeof p, c);
      const float real =
          p.filter_scale_first ? sum * filter_scale * scale : sum * (filter_scale * scale);
      store(call.outputs[0].data + first, c,
            p.bounds.clamp(real + load<float>(call.inputs[2].data, c)));
    }
  }
}

}  // namespace plumb::reference
