// The indirect method's entry point for a dot product of bytes.
#include "kernels/vector/depthwise/indirect/loops.h"

#include "kernels/vector/common/conv_entries.h"

namespace plumb::PLUMB_ISA {
namespace indirect {
namespace {

void run_quads(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  run_loops<QuadMath>(call, p,
                      [flip = QuadMath::flip(p)](const std::byte* const* pixels, int count,
                                                 std::ptrdiff_t offset, I32 channels) {
                        return load_quads(pixels, count, offset, channels) ^ flip;
                      });
}

}  // namespace
}  // namespace indirect

void depthwise_indirect_dot(const KernelCall& call) {
  run_adapted<indirect::kMethod, indirect::run_quads>(call);
}

}  // namespace plumb::PLUMB_ISA
