// The rows of the Cortex-M convolutions.
#include "kernels/cortex_m/column_packer.h"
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

// Their weights are always constant, so they need no kernel that packs.
#define PLUMB_COLUMN_CONV(needed, function, bits)                                            \
  ConvKernel {                                                                               \
    PLUMB_KERNEL(needed, cortex_m, function, "kernels/cortex_m/" #needed "_column_conv.cc"), \
        cortex_m::accepts_columns<bits>,                                                     \
        cortex_m::ColumnPacker<cortex_m::Extension::needed>::needs,                          \
        cortex_m::ColumnPacker<cortex_m::Extension::needed>::pack, {},                       \
        cortex_m::ColumnPacker<cortex_m::Extension::needed>::write_params                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

std::span<const ConvKernel> cortex_m_convolutions() {
  static constexpr ConvKernel kRows[] = {
      PLUMB_CORTEX_M_CONV(helium, helium_depthwise, accepts_depthwise, HeliumDepthwise),
      PLUMB_COLUMN_CONV(helium, helium_conv_int4, 4),
      PLUMB_CORTEX_M_CONV(helium, helium_conv, accepts_conv, HeliumConv),
      PLUMB_CORTEX_M_CONV(dsp, dsp_lone_depthwise, accepts_lone_depthwise, DspLoneDepthwise),
      PLUMB_CORTEX_M_CONV(dsp, dsp_depthwise, accepts_depthwise, DspDepthwise),
      PLUMB_COLUMN_CONV(dsp, dsp_conv_int4, 4),
      PLUMB_CORTEX_M_CONV(dsp, dsp_conv, accepts_conv, DspConv),
  };
  return kRows;
}

std::span<const ConvKernel> cortex_m_float_sums() {
  static constexpr ConvKernel kRows[] = {
      PLUMB_COLUMN_CONV(helium, helium_float_sums_int4, 4),
      PLUMB_COLUMN_CONV(helium, helium_float_sums, 8),
      PLUMB_COLUMN_CONV(dsp, dsp_float_sums_int4, 4),
      PLUMB_COLUMN_CONV(dsp, dsp_float_sums, 8),
  };
  return kRows;
}

#undef PLUMB_COLUMN_CONV
#undef PLUMB_CORTEX_M_CONV

}  // namespace plumb::table
