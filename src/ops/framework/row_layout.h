// How an operator cuts its tensors into rows, so that it can stream.
//
// A picture's rows are its second axis, but any cut into equal parts will do: the tokens of
// [1, 196, C], or the queries of each head in [1, heads, queries, keys]. Two tasks can chain if one
// reads a tensor by the rows in which the other wrote it, whatever views lie between them. An
// operator with a window has no choice of rows. Any other takes those of its input.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/framework/operator.h"

namespace plumb::ops {

struct RowLayout {
  std::int32_t images = 1;
  std::int32_t rows = 1;  // In each image.

  // The elements of a row of a tensor that has this layout.
  [[nodiscard]] std::int32_t row_length(const Shape& shape) const {
    return static_cast<std::int32_t>(shape.elements() / images / rows);
  }
  // The window of a task that reads the rows of an input one for one with its own.
  [[nodiscard]] WindowAxis same_rows() const { return WindowAxis::identity(rows); }
  // A single row gains nothing in a chain, so a task that has no more need not declare windows.
  [[nodiscard]] bool can_stream() const { return images > 1 || rows > 1; }
};

// The rows in which an earlier task wrote `tensor`, if it can stream.
std::optional<RowLayout> written_rows(const Lowering& lowering, TensorId tensor);

// A picture's own rows. Any other shape is one image, with a row for each run of its last axis.
// Each row holds whole runs of `depth` elements.
RowLayout natural_rows(const Shape& shape, std::int32_t depth = 1);

// For a task that treats each run of `depth` elements of `input` alone: the rows that were written
// if each holds whole runs, and else the natural ones.
RowLayout choose_rows(const Lowering& lowering, TensorId input, std::int32_t depth = 1);

// Files store a sequence as [N, 1, T, C], which has the bytes of [N, T, 1, C]. Says whether a
// convolution or a pool should swap the axes of its window, to take T as its rows.
bool takes_width_as_rows(const Lowering& lowering, const Window2D& window);

}  // namespace plumb::ops
