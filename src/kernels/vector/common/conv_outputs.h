// Turns floating-point sums into outputs. `store` is as Requantizer's.
#pragma once

#include "kernels/vector/common/packed_block.h"

namespace plumb::PLUMB_ISA {

// The bias is already in the sums.
template <bool kMayBeHalf>
class FloatOutput {
 public:
  explicit FloatOutput(const ConvParams& p)
      : lower_(splat<F32>(p.lower)), upper_(splat<F32>(p.upper)), half_(p.type == DType::float16) {}

  template <Rescaling, int kPixels, int kVectors, class Constants, class Place>
  PLUMB_INLINE void store(const F32 (&sums)[kPixels][kVectors], Constants /*block*/,
                          const Place& place, int count) const {
    constexpr int kLast = kVectors - 1;
    const F32 lower = lower_;
    const F32 upper = upper_;
    const auto store_as = [&](auto encode, int channels) __attribute__((always_inline)) {
      constexpr int kBytes = sizeof encode(F32{});
      PLUMB_UNROLL (p, kPixels) {
        std::byte* pixel = place(p);
        PLUMB_UNROLL (v, kLast)
          store_vector(pixel + v * kBytes, encode(clamp_sum(sums[p][v], lower, upper)));
        store_first_lanes(pixel + kLast * kBytes, encode(clamp_sum(sums[p][kLast], lower, upper)),
                          channels - kLast * kLanes);
      }
    };
    if (kMayBeHalf && __builtin_expect(half_, 0)) {
      store_as([](F32 values) { return to_halves(values); }, count);
    } else if (__builtin_expect(count == kVectors * kLanes, 1)) {
      store_as([](F32 values) { return values; }, kVectors * kLanes);
    } else {
      store_as([](F32 values) { return values; }, count);
    }
  }

 private:
  template <class V>
  PLUMB_INLINE static void store_first_lanes(std::byte* bytes, V vector, int lanes) {
    if (lanes == kLanes) return store_vector(bytes, vector);
    store_first(bytes, vector, lanes * (std::ptrdiff_t{sizeof vector} / kLanes));
  }

  F32 lower_;
  F32 upper_;
  bool half_;
};

// For integer sums held in float64: rescale_wide or rescale, in 64-bit lanes.
class WideOutput {
 public:
  explicit WideOutput(const ConvParams& p)
      : zero_point_(p.output_zero_point),
        bounds_(p.stored_bounds),
        lower_shorts_(splat<EightShorts>(static_cast<std::int16_t>(bounds_.min))),
        upper_shorts_(splat<EightShorts>(static_cast<std::int16_t>(bounds_.max))),
        element_bytes_(p.element_bytes()),
        wide_sums_(p.wide_sums) {}

  template <Rescaling, int kPixels, int kVectors, class Constants, class Place>
  PLUMB_INLINE void store(const F64 (&sums)[kPixels][kVectors], Constants block, const Place& place,
                          int count) const {
    if (load<Rescaling>(block.bytes) != Rescaling::general && count == kVectors * kWideLanes) {
      PLUMB_UNROLL (p, kPixels) {
        PLUMB_UNROLL (v, kVectors) {
          store_vector(place(p) + v * sizeof(Shorts), by_short_formula(sums[p][v], block, v));
        }
      }
      return;
    }
    // A copy, so that the sums themselves stay in registers.
    F64 spilled[kPixels][kVectors];
    PLUMB_UNROLL (p, kPixels) {
      PLUMB_UNROLL (v, kVectors) {
        spilled[p][v] = sums[p][v];
      }
    }
    for (int p = 0; p < kPixels; ++p) store_pixel(spilled[p], block, place(p), count);
  }

 private:
  static constexpr int kWideLanes = kLanes / 2;
  using Shorts = Vector<std::int16_t, kWideLanes * 2>;

  // An int16 has no zero point.
  template <class Constants>
  [[nodiscard]] PLUMB_INLINE Shorts by_short_formula(F64 sum, Constants block, int vector) const {
    const auto values =
        floor_to_shorts(multiply_add(sum, block.template field<F64>(vector, kWideSlope),
                                     block.template field<F64>(vector, kWideIntercept)));
    const auto clamped = min(max(values, lower_shorts_), upper_shorts_);
    return as<Shorts>(slice<sizeof(Shorts), 0>(clamped));
  }

  PLUMB_INLINE static I64 wrap_to_32_bits(U64 values) { return as<I64>(values << 32) >> 32; }

  [[nodiscard]] PLUMB_INLINE I64 rescale(U64 sum, I64 mantissa, I64 shift) const {
    const auto one = splat<I64>(1);
    if (wide_sums_) {
      const U64 product = sum * as<U64>(mantissa) + as<U64>(one << (14 - shift));
      return wrap_to_32_bits(as<U64>(as<I64>(product) >> (15 - shift)));
    }
    const I64 right = max(-shift, I64{});
    const I64 shifted = wrap_to_32_bits(sum << as<U64>(right + shift));
    const I64 product = (shifted * mantissa + (one << 30)) >> 31;
    return (product + (((one << right) + (product >> 63)) >> 1)) >> right;
  }

  template <class Constants>
  [[gnu::noinline]] void store_pixel(const F64* sums, Constants block, std::byte* pixel,
                                     int count) const {
    for (int v = 0; v * kWideLanes < count; ++v) {
      const int bytes = min(count - v * kWideLanes, kWideLanes) * element_bytes_;
      std::byte* const place = pixel + v * kWideLanes * element_bytes_;
      Bytes16 narrowed = {};
      if (load<Rescaling>(block.bytes) != Rescaling::general) {
        store_vector(reinterpret_cast<std::byte*>(&narrowed), by_short_formula(sums[v], block, v));
        store_first(place, narrowed, bytes);
        continue;
      }
      const U64 sum = as<U64>(convert<I64>(sums[v])) + block.template field<U64>(v, kWideBias);
      const I64 scaled = rescale(sum, block.template field<I64>(v, kWideMantissa),
                                 block.template field<I64>(v, kWideShift));
      const I64 values =
          min(max(scaled + zero_point_, splat<I64>(bounds_.min)), splat<I64>(bounds_.max));
      if (element_bytes_ == 2) {
        store_vector(reinterpret_cast<std::byte*>(&narrowed), convert<Shorts>(values));
      } else {
        store_vector(reinterpret_cast<std::byte*>(&narrowed),
                     convert<Vector<std::int8_t, kWideLanes>>(values));
      }
      store_first(place, narrowed, bytes);
    }
  }

  std::int64_t zero_point_;
  IntegerRange bounds_;
  EightShorts lower_shorts_;
  EightShorts upper_shorts_;
  int element_bytes_;
  bool wide_sums_;
};

}  // namespace plumb::PLUMB_ISA
