// The depthwise lone method's entry point for 8 bits on NEON, which multiplies them as int16.
#include "kernels/vector/lone/entries.h"
#include "kernels/vector/lone/loops.h"

namespace plumb::PLUMB_ISA {

PLUMB_FLATTEN void depthwise_lone_q8(const KernelCall& call) {
  using Math = MathBase<Multiplication::shorts, I32, Requantizer>;
  const auto p = load<ConvParams>(call.params);
  with_byte_type(p, [&]<class T>(T) {
    const auto add_tap = [](auto& sums, const std::byte* inputs, const std::byte* /*second*/,
                            const std::byte* packed) {
      const auto data = as<I16>(widen_to_pairs<T>(load_vector<HalfVector>(inputs)));
      const auto weights = load_vector<I16>(packed);
      add_products<Side::low>(sums[0], data, weights);
      add_products<Side::high>(sums[1], data, weights);
    };
    lone::convolve_depthwise<Math>(call, p, add_tap);
  });
}

}  // namespace plumb::PLUMB_ISA
