// The listed method's entry point for any 8-bit inputs, and for weights that need nine bits once
// their zero point is removed. Both are multiplied as int16.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/listed/loops.h"

namespace plumb::PLUMB_ISA {
namespace listed {
namespace {

template <class T>
struct ShortTaps {
  static constexpr Multiplication kMultiplication = Multiplication::shorts;
  static constexpr int kTapVectors = 2;
  static constexpr int kHeldFields = 0;

  template <class Weights>
  PLUMB_INLINE static void start(Sums& sums, I8 data, const Weights& weights) {
    add_tap(sums, data, weights(0), weights(1));
  }

  template <Rescaling, class Data, class Weights>
  PLUMB_INLINE static void add(Sums& sums, const Data& data, const Weights& weights) {
    I8 next = data(0);
    PLUMB_UNROLL (tap, kRoundTaps) {
      const I8 inputs = next;
      if (tap + 1 < kRoundTaps) next = data(tap + 1);
      add_tap(sums, inputs, weights(2 * tap), weights(2 * tap + 1));
    }
  }

 private:
  PLUMB_INLINE static void add_tap(Sums& sums, I8 data, I8 low_weights, I8 high_weights) {
    const I16 inputs[] = {widen_bytes<T>(vget_low_u8(as<U8>(data))),
                          widen_bytes<T>(vget_high_u8(as<U8>(data)))};
    const I16 weights[] = {as<I16>(low_weights), as<I16>(high_weights)};
    PLUMB_UNROLL (i, 2) {
      add_products<Side::low>(sums[2 * i], inputs[i], weights[i]);
      add_products<Side::high>(sums[2 * i + 1], inputs[i], weights[i]);
    }
  }
};

}  // namespace
}  // namespace listed

void depthwise_listed_q8(const KernelCall& call) {
  with_byte_type(load<ConvParams>(call.params),
                 [&]<class T>(T) { listed::run<listed::ShortTaps<T>>(call); });
}

}  // namespace plumb::PLUMB_ISA
