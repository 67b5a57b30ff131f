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
  const auto packer = std::ranges::find(
      program.layers, layer.params_contents.tensor,
      [](const Layer& l) { return l.outputs.empty() ? kAbsent : l.output_contents[0].tensor; });
  return constant_params(program, *packer);
}

}  // namespace

LayerLaunches launches_of(const Program& program, const Layer& layer) {
  const std::byte* const params = constant_params(program, layer);
  if (layer.family == table::FamilyId::convolution) {
    // Lowering has chosen already, since the device's weights are packed in a way of their own.
    if (!layer.kernel.features.has(Feature::opencl)) return {};
    return {{conv_launch(load<ConvParams>(params))}};
  }
  for (const auto list : kTranslationLists) {
    for (const Translation& row : list()) {
      if (row.family == layer.family) return row.translate(row.kernel, layer, params);
    }
  }
  return {};
}

}  // namespace plumb::opencl
