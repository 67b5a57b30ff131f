// The rows of the Cortex-M convolutions.
#include "kernels/cortex_m/conv_packer.h"
#include "kernels/cortex_m/entry.h"
#include "kernels/table/conv.h"

namespace plumb::table {

// NOLINTBEGIN(bugprone-macro-parentheses): `Method` is a type.
#define PLUMB_CORTEX_M_CONV(needed, function, accepts, Method)                              \
  ConvKernel {                                                                              \
    PLUMB_KERNEL(needed, cortex_m, function, "kernels/cortex_m/" #function ".cc"),          \
        cortex_m::accepts, cortex_m::ConvPacker<cortex_m::Method>::needs,                   \
        cortex_m::ConvPacker<cortex_m::Method>::pack,                                       \
        PLUMB_KERNEL(needed, cortex_m, pack_##function, "kernels/cortex_m/conv_packer.cc"), \
        cortex_m::ConvPacker<cortex_m::Method>::write_params                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

std::span<const ConvKernel> cortex_m_convolutions() {
  static constexpr ConvKernel kRows[] = {
      PLUMB_CORTEX_M_CONV(helium, helium_depthwise, accepts_depthwise, HeliumDepthwise),
      PLUMB_CORTEX_M_CONV(helium, helium_conv, accepts_conv, HeliumConv),
      PLUMB_CORTEX_M_CONV(dsp, dsp_depthwise, accepts_depthwise, DspDepthwise),
      PLUMB_CORTEX_M_CONV(dsp, dsp_conv, accepts_conv, DspConv),
  };
  return kRows;
}

#undef PLUMB_CORTEX_M_CONV

}  // namespace plumb::table
