// The listed method's entry point for int8 inputs and weights, with or without a dot product.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/listed/loops.h"

namespace plumb::PLUMB_ISA {
namespace listed {
namespace {

struct ByteTaps {
  static constexpr Multiplication kMultiplication = Multiplication::bytes;
  static constexpr int kTapVectors = 1;
  static constexpr int kHeldFields = 2;

  template <class Weights>
  PLUMB_INLINE static void start(Sums& sums, I8 data, const Weights& weights) {
    add_tap(sums, data, weights(0));
  }

  template <Rescaling kRescaling, class Data, class Weights>
  PLUMB_INLINE static void add(Sums& sums, const Data& data, const Weights& weights) {
    if constexpr (kTraits.byte_instruction == ByteInstruction::dot) {
      add_quads(sums, data, weights);
    } else if constexpr (kRescaling == Rescaling::general) {
      PLUMB_UNROLL (tap, kRoundTaps) add_tap(sums, data(tap), weights(tap));
    } else {
      add_pairs(sums, data, weights);
    }
  }

 private:
  PLUMB_INLINE static void add_tap(Sums& sums, I8 data, I8 weights) {
    const I16 low = multiply_wide<Side::low>(data, weights);
    const I16 high = multiply_wide<Side::high>(data, weights);
    add_halves(sums, low);
    add_halves(sums + 2, high);
  }

  // Interleaves each four taps for the dot product. The packer has done the same to their weights.
  template <class Data, class Weights>
  PLUMB_INLINE static void add_quads(Sums& sums, const Data& data, const Weights& weights) {
    PLUMB_UNROLL (quad, kRoundTaps / 4) {
      U8 taps[4];
      I32 quads[4];
      I32 factors[4];
      PLUMB_UNROLL (i, 4) taps[i] = as<U8>(data(4 * quad + i));
      PLUMB_UNROLL (v, 4) factors[v] = as<I32>(weights(4 * quad + v));
      interleave_quads(taps, quads);
      PLUMB_UNROLL (v, 4) sums[v] = dot_quads(sums[v], quads[v], factors[v]);
    }
  }

  // The products of two taps are added in 16 bits, which the packer has found cannot overflow.
  // Those sums are widened while the next two taps are multiplied.
  template <class Data, class Weights>
  PLUMB_INLINE static void add_pairs(Sums& sums, const Data& data, const Weights& weights) {
    constexpr int kPairs = kRoundTaps / 2;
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
}  // namespace listed

void depthwise_listed_bytes(const KernelCall& call) { listed::run<listed::ByteTaps>(call); }

}  // namespace plumb::PLUMB_ISA
