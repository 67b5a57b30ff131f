#include "kernels/api/deferred_pack.h"

#include <cstring>

#include "core/bytes.h"

namespace plumb::inline kernels {

void pack_deferred(const KernelCall& call, ConvPackFunction* pack) {
  const auto p = load<DeferredPackParams>(call.params);
  const auto array = [&](std::ptrdiff_t index) {
    const auto* arrays = reinterpret_cast<const std::int32_t*>(call.params + sizeof p);
    return std::span(arrays + index * p.array_length, p.array_length);
  };
  const std::span scales(reinterpret_cast<const float*>(call.params + sizeof p), p.array_length);
  const ConvSpec quantization = {.filter = {.quant = {.scales = scales, .zero_points = array(2)}},
                                 .requantization = {array(0), array(1)}};
  const ConvWeights weights(p.problem, quantization, call.inputs[0].data,
                            p.has_bias ? call.inputs[1].data : nullptr);
  std::memset(call.outputs[0].data, 0, p.weight_bytes);
  pack(p.problem, weights, call.outputs[0].data);
}

}  // namespace plumb::inline kernels
