#include "opencl/engine/layer_launches.h"

#include <cstddef>

#include "opencl/conv/conv_launch.h"
#include "opencl/engine/translations.h"

namespace plumb::opencl {

LayerLaunches launches_of(const Program& program, const Layer& layer) {
  const std::byte* const params = program.constants.data() + layer.params.offset;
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
