#include "kernels/reference/pool.h"

#include <cmath>
#include <limits>

namespace plumb::reference {
namespace {

// Calls `visit(params, patch, output, channel)` for each element of the tile.
template <class Visit>
void for_each_pooled(const KernelCall& call, const Visit& visit) {
  const auto p = load<PoolParams>(call.params);
  for_each_patch(call, p, [&](const Patch& patch, std::byte* output) {
    for (std::int32_t c = 0; c < call.tile.blocks.size(); ++c) visit(p, patch, output, c);
  });
}

}  // namespace

void average_pool_float(const KernelCall& call) {
  for_each_pooled(call, [](const PoolParams& p, const Patch& patch, std::byte* output, int c) {
    float sum = 0;
    patch.for_each_tap([&](const std::byte* pixel) { sum += load<float>(pixel, c); });
    store(output, c, p.real_bounds.clamp(sum / static_cast<float>(patch.taps())));
  });
}

void average_pool_quantized(const KernelCall& call) {
  for_each_pooled(call, [](const PoolParams& p, const Patch& patch, std::byte* output, int c) {
    std::int64_t sum = 0;
    patch.for_each_tap([&](const std::byte* pixel) { sum += load_integer(p.type, pixel, c); });
    store_integer(p.type, output, c, p.stored_bounds.clamp(rounded_average(sum, patch.taps())));
  });
}

void l2_pool_float(const KernelCall& call) {
  for_each_pooled(call, [](const PoolParams& p, const Patch& patch, std::byte* output, int c) {
    float sum = 0;
    patch.for_each_tap(
        [&](const std::byte* pixel) { sum += load<float>(pixel, c) * load<float>(pixel, c); });
    store(output, c, p.real_bounds.clamp(std::sqrt(sum / static_cast<float>(patch.taps()))));
  });
}

void max_pool_float(const KernelCall& call) {
  for_each_pooled(call, [](const PoolParams& p, const Patch& patch, std::byte* output, int c) {
    float maximum = std::numeric_limits<float>::lowest();
    patch.for_each_tap(
        [&](const std::byte* pixel) { maximum = std::max(maximum, load<float>(pixel, c)); });
    store(output, c, p.real_bounds.clamp(maximum));
  });
}

void max_pool_quantized(const KernelCall& call) {
  for_each_pooled(call, [](const PoolParams& p, const Patch& patch, std::byte* output, int c) {
    std::int32_t maximum = std::numeric_limits<std::int32_t>::min();
    patch.for_each_tap([&](const std::byte* pixel) {
      maximum = std::max(maximum, load_integer(p.type, pixel, c));
    });
    store_integer(p.type, output, c, p.stored_bounds.clamp(maximum));
  });
}

}  // namespace plumb::reference
