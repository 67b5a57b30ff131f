#include "kernels/vector/depthwise/indirect/loops.h"

#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/adapters/transposing_loops.h"

namespace plumb::PLUMB_ISA {
namespace {

void run_indirect_quads(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  run_indirect<QuadMath>(call, p,
                         [flip = QuadMath::flip(p)](const std::byte* const* pixels, int count,
                                                    std::ptrdiff_t offset, I32 channels) {
                           return load_quads(pixels, count, offset, channels) ^ flip;
                         });
}

}  // namespace

void depthwise_indirect_dot(const KernelCall& call) { run_transposing(call, run_indirect_quads); }

}  // namespace plumb::PLUMB_ISA
