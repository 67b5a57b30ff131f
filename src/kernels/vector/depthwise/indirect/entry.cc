#include "kernels/vector/depthwise/indirect/loops.h"

#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/adapters/transposing_loops.h"

namespace plumb::PLUMB_ISA {
namespace {

void run_indirect_floats(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  using Math = FloatMath<true>;
  Math::with_converter(p, [&](auto convert) {
    run_indirect<Math>(
        call, p,
        [convert](const std::byte* const* pixels, int, std::ptrdiff_t offset, I32 channels) {
          return pick_lanes(convert(pixels[0] + offset), channels);
        });
  });
}

void run_indirect_pairs(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  with_byte_type(p, [&]<class T>(T) {
    run_indirect<PairMath>(
        call, p,
        [](const std::byte* const* pixels, int count, std::ptrdiff_t offset, I32 channels) {
          return load_pairs<T>(pixels[0] + offset, pixels[count - 1] + offset, channels);
        });
  });
}

}  // namespace

void depthwise_indirect_float(const KernelCall& call) {
  run_transposing(call, run_indirect_floats);
}
void depthwise_indirect_q8(const KernelCall& call) { run_transposing(call, run_indirect_pairs); }

}  // namespace plumb::PLUMB_ISA
