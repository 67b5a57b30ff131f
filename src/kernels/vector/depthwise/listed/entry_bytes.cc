// int8 inputs by int8 weights, with or without the dot-product extension.
#include "kernels/table/vector_conv_neon.h"
#include "kernels/vector/depthwise/adapters/repeating_loops.h"
#include "kernels/vector/depthwise/listed/loops.h"

namespace plumb::PLUMB_ISA {
namespace {

struct ByteTaps {
  static constexpr Scheme kScheme = Scheme::bytes;
  static constexpr int kTapVectors = 1;
  static constexpr int kHeldFields = 2;

  template <class Weights>
  PLUMB_INLINE static void start(ListedSums& sums, I8 data, const Weights& weights) {
    add_tap(sums, data, weights(0));
  }

  template <Rescaling kRescaling, class Data, class Weights>
  PLUMB_INLINE static void add(ListedSums& sums, const Data& data, const Weights& weights) {
    if constexpr (Target::PLUMB_ISA == Target::neon_dot) {
      add_quads(sums, data, weights);
    } else if constexpr (kRescaling == Rescaling::general) {
      PLUMB_UNROLL (tap, kListedTapGroup) add_tap(sums, data(tap), weights(tap));
    } else {
      add_pairs(sums, data, weights);
    }
  }

 private:
  PLUMB_INLINE static void add_tap(ListedSums& sums, I8 data, I8 weights) {
    const I16 low = multiply_wide<Side::low>(data, weights);
    const I16 high = multiply_wide<Side::high>(data, weights);
    add_halves(sums, low);
    add_halves(sums + 2, high);
  }

  template <class Data, class Weights>
  PLUMB_INLINE static void add_quads(ListedSums& sums, const Data& data, const Weights& weights) {
    PLUMB_UNROLL (quad, kListedTapGroup / 4) {
      U8 taps[4];
      I32 quads[4];
      I32 factors[4];
      PLUMB_UNROLL (i, 4) taps[i] = as<U8>(data(4 * quad + i));
      PLUMB_UNROLL (v, 4) factors[v] = as<I32>(weights(4 * quad + v));
      interleave_quads(taps, quads);
      PLUMB_UNROLL (v, 4) sums[v] = dot_quads(sums[v], quads[v], factors[v]);
    }
  }

  // Two taps are added in 16 bits. Those sums are widened while the next two are multiplied.
  template <class Data, class Weights>
  PLUMB_INLINE static void add_pairs(ListedSums& sums, const Data& data, const Weights& weights) {
    constexpr int kPairs = kListedTapGroup / 2;
    I16 low[kPairs];
    I16 high[kPairs];
    PLUMB_UNROLL (pair, kPairs) {
      const I8 a[] = {data(2 * pair), data(2 * pair + 1)};
      const I8 b[] = {weights(2 * pair), weights(2 * pair + 1)};
      if (pair > 0) add_halves(sums, low[pair - 1]);
      low[pair] = multiply_wide<Side::low>(a[0], b[0]);
      high[pair] = multiply_wide<Side::high>(a[0], b[0]);
      if (pair > 0) add_halves(sums + 2, high[pair - 1]);
      add_products<Side::low>(low[pair], a[1], b[1]);
      add_products<Side::high>(high[pair], a[1], b[1]);
    }
    add_halves(sums, low[kPairs - 1]);
    add_halves(sums + 2, high[kPairs - 1]);
  }
};

}  // namespace

void depthwise_listed_bytes(const KernelCall& call) {
  run_adapted<ListedDepthwise<ByteTaps>::run>(call);
}

}  // namespace plumb::PLUMB_ISA
