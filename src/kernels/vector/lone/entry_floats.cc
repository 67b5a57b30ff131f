// The depthwise lone method's entry point for float32.
#include "kernels/vector/lone/entries.h"
#include "kernels/vector/lone/loops.h"

namespace plumb::PLUMB_ISA {

PLUMB_FLATTEN void depthwise_lone_float(const KernelCall& call) {
  using Math = FloatMath<false>;
  const auto add_tap = [](auto& sums, const std::byte* inputs, const std::byte* /*second*/,
                          const std::byte* weights) {
    PLUMB_UNROLL (v, lone::kDepthwiseBlockVectors) {
      sums[v] = Math::accumulate(sums[v], Math::operands(inputs, v), Math::operands(weights, v));
    }
  };
  lone::convolve_depthwise<Math>(call, load<ConvParams>(call.params), add_tap);
}

}  // namespace plumb::PLUMB_ISA
