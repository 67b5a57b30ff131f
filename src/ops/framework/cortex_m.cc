#include "ops/framework/cortex_m.h"

#include "core/target.h"
#include "kernels/cortex_m/entry.h"
#include "kernels/portable/arithmetic.h"
#include "kernels/reference/binary.h"

namespace plumb::ops {

Kernel or_cortex_m(Kernel portable, Target target, DType type, std::int32_t channels) {
  struct Replacement {
    KernelFunction* portable;
    Kernel dsp;
    Kernel helium;
  };
  static constexpr Replacement kReplacements[] = {
      {portable::linear_sum_8bit, PLUMB_DSP_KERNEL(cortex_m, dsp_linear_sum),
       PLUMB_HELIUM_KERNEL(cortex_m, helium_linear_sum)},
      {reference::add_quantized, PLUMB_DSP_KERNEL(cortex_m, dsp_add),
       PLUMB_HELIUM_KERNEL(cortex_m, helium_add)},
      {portable::max_pool_8bit, PLUMB_DSP_KERNEL(cortex_m, dsp_max_pool),
       PLUMB_HELIUM_KERNEL(cortex_m, helium_max_pool)},
      {portable::average_pool_8bit, PLUMB_DSP_KERNEL(cortex_m, dsp_average_pool),
       PLUMB_HELIUM_KERNEL(cortex_m, helium_average_pool)},
      {portable::scaled_sum_8bit, PLUMB_DSP_KERNEL(cortex_m, dsp_scaled_sum),
       PLUMB_HELIUM_KERNEL(cortex_m, helium_scaled_sum)},
  };
  for (const Replacement& replacement : kReplacements) {
    if (type != DType::int8 || replacement.portable != portable.run) continue;
    if (target == Target::cortex_m55 && channels >= cortex_m::kVectorBytes)
      return replacement.helium;
    if (includes(target, Target::cortex_m4) && channels >= cortex_m::kWordBytes)
      return replacement.dsp;
  }
  return portable;
}

}  // namespace plumb::ops
