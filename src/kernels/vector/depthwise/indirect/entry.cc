// The indirect method's entry points for every base instruction set.
#include "kernels/vector/depthwise/indirect/loops.h"

#include "kernels/vector/common/conv_entries.h"

namespace plumb::PLUMB_ISA {
namespace indirect {
namespace {

void run_floats(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  using Math = FloatMath<true>;
  Math::with_converter(p, [&](auto convert) {
    run_loops<Math>(
        call, p,
        [convert](const std::byte* const* pixels, int, std::ptrdiff_t offset, I32 channels) {
          return pick_lanes(convert(pixels[0] + offset), channels);
        });
  });
}

void run_pairs(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  with_byte_type(p, [&]<class T>(T) {
    run_loops<PairMath>(
        call, p,
        [](const std::byte* const* pixels, int count, std::ptrdiff_t offset, I32 channels) {
          return load_pairs<T>(pixels[0] + offset, pixels[count - 1] + offset, channels);
        });
  });
}

}  // namespace
}  // namespace indirect

void depthwise_indirect_float(const KernelCall& call) {
  run_adapted<indirect::kMethod, indirect::run_floats>(call);
}
void depthwise_indirect_q8(const KernelCall& call) {
  run_adapted<indirect::kMethod, indirect::run_pairs>(call);
}

}  // namespace plumb::PLUMB_ISA
