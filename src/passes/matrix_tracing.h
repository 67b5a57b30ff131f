// Follows a stack of matrices back through the operators that only move its elements, so that a
// kernel can read them where they lay before.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/graph.h"
#include "ops/movement/region.h"
#include "passes/pattern.h"

namespace plumb::passes {

// As a MatrixStack, but reshapes may have cut its rows and its columns into several axes too.
struct TracedMatrices {
  TensorId tensor = kAbsent;
  std::int64_t offset = 0;
  ops::Region stack = {};  // These three have no offsets of their own.
  ops::Region rows = {};
  ops::Region columns = {};
  float factor = 1;  // The matrices are the tensor's elements times this.

  // All of a tensor, in order.
  static TracedMatrices dense(std::int64_t matrices, std::int64_t rows, std::int64_t columns);

  // The same matrices in the tensor that theirs is a region of. Nothing if no axes describe them.
  [[nodiscard]] std::optional<TracedMatrices> within(const ops::Region& region) const;

  // Nothing if the rows or the columns have several axes, or the stack has over `max_axes`.
  [[nodiscard]] std::optional<MatrixStack> as_stack(std::size_t max_axes) const;
};

// The elements of a TRANSPOSE's input in the order of its output, and the other way round.
ops::Region transposed_input(const Match& match, const Node& transpose);
ops::Region transposed_output(const Match& match, const Node& transpose);

// The matrices in the input of the node that made their tensor, if that only moves elements or
// multiplies them all by one number.
std::optional<TracedMatrices> trace_back(const Match& match, const TracedMatrices& matrices);

}  // namespace plumb::passes
