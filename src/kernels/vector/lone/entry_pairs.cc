// The depthwise lone method's entry point for 8 bits on AVX2, which multiplies two taps in a lane.
#include "kernels/vector/lone/entries.h"
#include "kernels/vector/lone/loops.h"

namespace plumb::PLUMB_ISA {

PLUMB_FLATTEN void depthwise_lone_q8(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  with_byte_type(p, [&]<class T>(T) {
    const auto add_taps = [](auto& sums, const std::byte* first, const std::byte* second,
                             const std::byte* weights) {
      const auto a = load_vector<Bytes16>(first);
      const auto b = load_vector<Bytes16>(second);
      const Bytes16 pairs[] = {
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
          __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                  31)};
      PLUMB_UNROLL (v, lone::kDepthwiseBlockVectors) {
        sums[v] = dot_pairs(sums[v], widen_to_pairs<T>(as<HalfVector>(pairs[v])),
                            PairMath::operands(weights, v));
      }
    };
    lone::convolve_depthwise<PairMath>(call, p, add_taps);
  });
}

}  // namespace plumb::PLUMB_ISA
