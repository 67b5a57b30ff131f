// Measures and quantizes float32 for a dynamic-range layer. See kernels/api/dynamic_range.h.
#pragma once

#include "kernels/api/dynamic_range.h"
#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {

PLUMB_INLINE DynamicRange measure_floats(const std::byte* values, std::ptrdiff_t count,
                                         bool symmetric) {
  // Several vectors at a time, so that no comparison waits for the one before.
  constexpr int kVectors = 4;
  F32 lows[kVectors] = {};
  F32 highs[kVectors] = {};
  const auto include = [&](int v, F32 vector) PLUMB_INLINE_LAMBDA {
    lows[v] = min(vector, lows[v]);
    highs[v] = max(vector, highs[v]);
  };
  std::ptrdiff_t bytes = count * std::ptrdiff_t{sizeof(float)};
  for (; bytes >= kVectors * kVectorBytes; bytes -= kVectors * kVectorBytes) {
    PLUMB_UNROLL (v, kVectors) {
      include(v, load_vector<F32>(values));
      values += kVectorBytes;
    }
  }
  for (std::ptrdiff_t at = 0; at < bytes; at += kVectorBytes) {
    // The last vector overlaps the one before it, if there is one.
    include(0, count >= kLanes ? load_vector<F32>(values + min(at, bytes - kVectorBytes))
                               : load_first<F32>(values, bytes));
  }
  const F32 low = reduce_lanes(min(min(lows[0], lows[1]), min(lows[2], lows[3])),
                               [](F32 a, F32 b) PLUMB_INLINE_LAMBDA { return min(a, b); });
  const F32 high = reduce_lanes(max(max(highs[0], highs[1]), max(highs[2], highs[3])),
                                [](F32 a, F32 b) PLUMB_INLINE_LAMBDA { return max(a, b); });
  return choose_range(low[0], high[0], symmetric);
}

// DynamicRange::quantize of each lane.
PLUMB_INLINE I32 quantize_lanes(F32 values, const DynamicRange& range) {
  const F32 level = range.zero_point + values * range.gain;
  const F32 held = min(max(level, splat<F32>(range.lowest)), splat<F32>(127));
  return convert<I32>(held + with_sign_of(splat<F32>(kNearlyHalf), held));
}

// Four vectors of float32, as the bytes that are kDynamicByteOffset above their stored values.
PLUMB_INLINE U8 quantize_floats(const std::byte* values, const DynamicRange& range) {
  I32 stored[4];
  PLUMB_UNROLL (v, 4)
    stored[v] = quantize_lanes(load_vector<F32>(values + v * kVectorBytes), range);
  return narrow_with_offset<std::uint8_t>(stored, splat<I16>(kDynamicByteOffset));
}

}  // namespace plumb::PLUMB_ISA
