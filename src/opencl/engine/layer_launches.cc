#include "opencl/engine/layer_launches.h"

#include <algorithm>
#include <cstddef>

#include "opencl/conv/conv_launch.h"
#include "opencl/engine/translations.h"

namespace plumb::opencl {
namespace {

// If a layer packs the weights as the model runs, its own parameters start with the same
// ConvParams.
const std::byte* constant_params(const Program& program, const Layer& layer) {
  if (layer.params.base == Operand::Base::constants) {
    return program.constants.data() + layer.params.offset;
  }
  const auto packer = std::ranges::find(program.layers, layer.params_contents.tensor,
                                        [](const Layer& l) { return l.output_contents[0].tensor; });
  return constant_params(program, *packer);
}

}  // namespace

LayerLaunches launches_of(const Program& program, const Layer& layer) {
  const std::byte* const params = constant_params(program, layer);
  // Only convolutions are lowered for the device, so only they have no entry point.
  if (layer.kernel.run == nullptr) return {{conv_launch(load<ConvParams>(params))}};
  for (const auto family : {elementwise_translations, pooling_translations, moving_translations}) {
    for (const Translation& translation : family()) {
      if (translation.cpu_kernel == layer.kernel.run) return translation.translate(layer, params);
    }
  }
  return {};
}

}  // namespace plumb::opencl
