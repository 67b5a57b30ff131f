// Makes the table's row for a vector convolution. kernels/vector/common/method.h introduces them.
#pragma once

#include "kernels/api/conv.h"
#include "kernels/vector/depthwise/adapters/adapted.h"

namespace plumb::inline vector {

template <const Method& kMethod, VectorFormat kFormat>
constexpr ConvKernel vector_conv_row(Kernel entry, Target target) {
  return {entry, target,
          [](const ConvProblem& problem) {
            return AdaptedMethod{kFormat, kMethod}.accepts(problem);
          },
          [](const ConvProblem& problem) {
            return AdaptedMethod{kFormat, kMethod}.needs(problem);
          },
          [](const ConvProblem& problem, const ConvWeights& weights, std::byte* data) {
            AdaptedMethod{kFormat, kMethod}.pack(problem, weights, data);
          }};
}

}  // namespace plumb::inline vector
