// Makes the table's row for a vector convolution. kernels/vector/common/method.h introduces them.
#pragma once

#include "kernels/api/conv.h"
#include "kernels/api/deferred_pack.h"
#include "kernels/vector/depthwise/adapters/adapted.h"

namespace plumb::inline vector {

template <const Method& kMethod, VectorFormat kFormat>
void pack_adapted(const ConvProblem& problem, const ConvWeights& weights, std::byte* data) {
  AdaptedMethod{kFormat, kMethod}.pack(problem, weights, data);
}

template <const Method& kMethod, VectorFormat kFormat>
constexpr ConvKernel vector_conv_row(const Kernel& kernel) {
  return {kernel,
          [](const ConvProblem& problem) {
            return AdaptedMethod{kFormat, kMethod}.accepts(problem);
          },
          [](const ConvProblem& problem) {
            return AdaptedMethod{kFormat, kMethod}.needs(problem);
          },
          pack_adapted<kMethod, kFormat>,
          hosted_packer<pack_adapted<kMethod, kFormat>>(kernel.features)};
}

// The row of the entry point `isa::function`, which `file` of kernels/vector/ defines.
#define PLUMB_VECTOR_CONV(method, multiplication, isa, function, file)                          \
  vector_conv_row<method::kMethod, VectorFormat{isa::kTraits, Multiplication::multiplication}>( \
      PLUMB_KERNEL(isa, isa, function, "kernels/vector/" file))

}  // namespace plumb::inline vector
