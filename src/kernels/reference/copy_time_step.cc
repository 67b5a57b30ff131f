#include <cstring>

#include "kernels/reference/recurrent.h"

namespace plumb::reference {

void copy_time_step(const KernelCall& call) {
  const auto p = load<TimeStepCopyParams>(call.params);
  const std::ptrdiff_t step = load<std::int32_t>(call.inputs[1].data);
  const std::byte* const from = call.inputs[0].data + (p.from.first + step * p.from.step);
  std::byte* const to = call.outputs[0].data + (p.to.first + step * p.to.step);
  for (std::ptrdiff_t image = 0; image < p.images; ++image) {
    std::memcpy(to + image * p.to.image, from + image * p.from.image, p.bytes);
  }
}

}  // namespace plumb::reference
