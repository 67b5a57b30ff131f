// int8 pooling over a DspVector or a HeliumVector. The tensor has at least a vector's channels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/api/pool.h"

namespace plumb::cortex_m {

// Some vectors of adjacent channels. They share the cost of walking a window.
template <class Vector, int kCount>
struct VectorGroup {
  using Bits = typename Vector::Bits;
  static constexpr std::int32_t kChannels = kCount * sizeof(Bits);

  // Calls `visit(index, offset)` for each vector.
  template <class Visit>
  [[gnu::always_inline]] static void for_each(const Visit& visit) {
#pragma GCC unroll 4
    for (int i = 0; i < kCount; ++i) visit(i, i * sizeof(Bits));
  }
};

// Calls `visit` with the address of channel `first` in each pixel of a patch.
template <class Visit>
[[gnu::always_inline]] inline void walk_patch(const Patch& patch, std::int32_t first,
                                              const Visit& visit) {
  const std::int32_t step = patch.column_stride;
  const std::int32_t row_bytes = patch.columns * step;
  const std::int32_t rows_after_wrap = patch.rows - patch.rows_before_wrap;
  const std::byte* row = patch.corner + first;
  for (std::int32_t rows = patch.rows;;) {
    const std::byte* pixel = row;
#pragma GCC unroll 1
    do {
      visit(pixel);
      pixel += step;
    } while (pixel != row + row_bytes);
    if (--rows == 0) return;
    row += rows == rows_after_wrap ? (1 - patch.ring_rows) * patch.row_stride : patch.row_stride;
  }
}

// Calls `pool(patch, first, output, lanes)` to compute `lanes` of the group that starts at channel
// `first` of the tile. A group that would pass the tensor's last channel moves back.
template <std::int32_t kChannels, class Pool>
[[gnu::noinline]] void for_each_group(const KernelCall& call, const PoolParams& p,
                                      const Pool pool) {
  const std::int32_t channels = call.tile.blocks.size();
  const std::int32_t last = p.channels - call.tile.blocks.begin - kChannels;
  for_each_patch(call, p, [&](const Patch& patch, std::byte* output) {
    for (std::int32_t next = 0; next < channels; next += kChannels) {
      const std::int32_t first = std::min(next, last);
      pool(patch, first, output + first,
           Range{next - first, std::min(channels - first, kChannels)});
    }
  });
}

template <class Vector, int kCount>
void max_pool_groups(const KernelCall& call, const PoolParams& p) {
  using Group = VectorGroup<Vector, kCount>;
  const auto pool = [lower = Vector::repeat(p.stored_bounds.min),
                     upper = Vector::repeat(p.stored_bounds.max)](
                        const Patch& patch, std::int32_t first, std::byte* output, Range lanes) {
    typename Vector::Bits most[kCount];
    Group::for_each([&](int i, int) { most[i] = lower; });
    walk_patch(patch, first, [&](const std::byte* pixel) {
      Group::for_each(
          [&](int i, int at) { most[i] = Vector::max(most[i], Vector::read(pixel + at)); });
    });
    std::byte some[Group::kChannels];
    std::byte* const to = lanes.size() == Group::kChannels ? output : some;
    Group::for_each([&](int i, int at) { Vector::write(to + at, Vector::min(most[i], upper)); });
    if (to == some) std::memcpy(output + lanes.begin, some + lanes.begin, lanes.size());
  };
  for_each_group<Group::kChannels>(call, p, pool);
}

template <class Vector>
void max_pool(const KernelCall& call) {
  constexpr int kMostVectors = 4;
  const auto p = load<PoolParams>(call.params);
  p.channels >= VectorGroup<Vector, kMostVectors>::kChannels
      ? max_pool_groups<Vector, kMostVectors>(call, p)
      : max_pool_groups<Vector, 1>(call, p);
}

// So many int8 values cannot overflow a 16-bit sum.
inline constexpr std::int32_t kShortTaps = 256;

// Writes the 16-bit sums of a small patch: those of the even channels, and then of the odd ones.
template <class Vector, int kCount>
[[gnu::noinline]] void sum_small_patch(const Patch& patch, std::int32_t first, std::byte* sums) {
  using Group = VectorGroup<Vector, kCount>;
  typename Vector::Bits even[kCount] = {};
  typename Vector::Bits odd[kCount] = {};
  walk_patch(patch, first, [&](const std::byte* pixel) {
    Group::for_each([&](int i, int at) {
      const auto bytes = Vector::read(pixel + at);
      even[i] = Vector::add_even(even[i], bytes);
      odd[i] = Vector::add_odd(odd[i], bytes);
    });
  });
  Group::for_each([&](int i, int at) {
    Vector::write(sums + at, even[i]);
    Vector::write(sums + Group::kChannels + at, odd[i]);
  });
}

// Calls `visit` with parts of a patch that have at most kShortTaps each.
template <class Visit>
void for_each_small_patch(const Patch& patch, const Visit& visit) {
  const std::int32_t rows = std::max<std::int32_t>(kShortTaps / patch.columns, 1);
  for (std::int32_t y = 0; y < patch.rows; y += rows) {
    for (std::int32_t x = 0; x < patch.columns; x += kShortTaps) {
      Patch part = patch;
      part.corner = patch.row(y) + x * patch.column_stride;
      part.rows = std::min(patch.rows - y, rows);
      part.columns = std::min(patch.columns - x, kShortTaps);
      part.rows_before_wrap = y < patch.rows_before_wrap ? patch.rows_before_wrap - y : part.rows;
      visit(part);
    }
  }
}

// Stores `finish(sum, taps)` for each window and channel.
template <class Vector, int kCount, class Finisher>
void sum_pool_groups(const KernelCall& call, const PoolParams& p, const Finisher& finish) {
  constexpr std::int32_t kChannels = VectorGroup<Vector, kCount>::kChannels;
  const auto pool = [finish, bounds = p.stored_bounds](const Patch& patch, std::int32_t first,
                                                       std::byte* output, Range lanes) {
    std::int32_t sums[kChannels];
    const auto sum_part = [&](const Patch& part, bool is_first) {
      alignas(std::int32_t) std::byte halves[2][kChannels];
      sum_small_patch<Vector, kCount>(part, first, halves[0]);
#pragma GCC unroll 16
      for (std::int32_t lane = 0; lane < kChannels; ++lane) {
        sums[lane] = (is_first ? 0 : sums[lane]) + load<std::int16_t>(halves[lane % 2], lane / 2);
      }
    };
    const std::int32_t taps = patch.taps();
    if (taps <= kShortTaps) {
      sum_part(patch, true);
    } else {
      std::ranges::fill(sums, 0);
      for_each_small_patch(patch, [&](const Patch& part) { sum_part(part, false); });
    }
#pragma GCC unroll 1
    for (std::int32_t lane = lanes.begin; lane != lanes.end; ++lane) {
      const auto value = finish(sums[lane], taps);
      store(output, lane,
            static_cast<std::int8_t>(std::clamp<decltype(+value)>(value, bounds.min, bounds.max)));
    }
  };
  for_each_group<kChannels>(call, p, pool);
}

template <class Vector, class Finisher>
void sum_pool(const KernelCall& call, const Finisher& finish) {
  // Registers hold the sums of three words, but channels come in powers of two.
  constexpr int kMostVectors = sizeof(typename Vector::Bits) == sizeof(std::int32_t) ? 2 : 1;
  const auto p = load<PoolParams>(call.params);
  p.channels >= VectorGroup<Vector, kMostVectors>::kChannels
      ? sum_pool_groups<Vector, kMostVectors>(call, p, finish)
      : sum_pool_groups<Vector, 1>(call, p, finish);
}

template <class Vector>
void average_pool(const KernelCall& call) {
  sum_pool<Vector>(call,
                   [](std::int32_t sum, std::int32_t taps) { return rounded_average(sum, taps); });
}

template <class Vector>
void scaled_sum(const KernelCall& call) {
  const auto scaling = load<SumScaling>(call.params + sizeof(PoolParams));
  sum_pool<Vector>(call, [scaling](std::int32_t sum, std::int32_t) { return scaling.apply(sum); });
}

}  // namespace plumb::cortex_m
