#include "ops/elementwise/broadcast.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <optional>
#include "ops/framework/arithmetic.h"
#include "ops/framework/row_layout.h"

namespace plumb::ops {
namespace {

// Axes are counted from the innermost, and a shape has as many of size 1 outside it as needed.
std::int32_t size_from_end(const Shape& shape, int axis) {
  return axis < shape.rank() ? shape[shape.rank() - 1 - axis] : 1;
}

struct BroadcastAxis {
  std::int32_t size = 1;
  std::array<bool, 2> moves = {true, true};  // For each input, unless it repeats.
};

using BroadcastAxes = std::vector<BroadcastAxis>;  // Innermost first.

// Neighbours are merged where both inputs allow.
BroadcastAxes merged_axes(const Shape& a, const Shape& b) {
  BroadcastAxes axes;
  for (int i = 0; i < std::max(a.rank(), b.rank()); ++i) {
    const std::int32_t size = std::max(size_from_end(a, i), size_from_end(b, i));
    const BroadcastAxis axis = {size, {size_from_end(a, i) == size, size_from_end(b, i) == size}};
    if (!axes.empty() && axes.back().moves == axis.moves) {
      axes.back().size *= size;
    } else if (size > 1) {
      axes.push_back(axis);
    }
  }
  return axes;
}

// Splits and adds axes so that those from `first` up to `end` hold `count` positions. False if they
// cannot.
bool gather_axes(BroadcastAxes& axes, std::ptrdiff_t first, std::ptrdiff_t end,
                 std::int32_t count) {
  for (std::ptrdiff_t i = first; i < end; ++i) {
    if (count == 1) {
      axes.insert(axes.begin() + i, BroadcastAxis());
    } else if (count % axes[i].size != 0) {
      if (axes[i].size % count != 0) return false;
      axes.insert(axes.begin() + i, {count, axes[i].moves});
      axes[i + 1].size /= count;
    }
    count /= axes[i].size;
  }
  return count == 1;
}

// The axes as channels, columns, rows and those of images, if they can have this layout.
std::optional<BroadcastAxes> axes_by_rows(BroadcastAxes axes, const Shape& shape,
                                          const RowLayout& layout) {
  const bool fits = gather_axes(axes, 0, 2, layout.row_length(shape)) &&
                    gather_axes(axes, 2, 3, layout.rows) && axes.size() <= Shape::kMaxRank;
  return fits ? std::optional(std::move(axes)) : std::nullopt;
}

// Takes `moves(axis)` for one operand. An axis of size 1 gets the stride of the one outside it, so
// that kernels see a longer run.
template <class Moves>
ByteStrides strides_along(const BroadcastAxes& axes, DType type, const Moves& moves) {
  auto bytes = static_cast<std::int32_t>(size_of(type));
  std::int32_t strides[3] = {};
  for (int i = 0; i < 3; ++i) {
    if (!moves(axes[i])) continue;
    strides[i] = bytes;
    bytes *= axes[i].size;
  }
  if (axes[1].size == 1) strides[1] = strides[2];
  if (axes[0].size == 1) strides[0] = strides[1];
  return {bytes, strides[2], strides[1], strides[0]};
}

BroadcastLayout lay_out_axes(BroadcastAxes axes, DType type, DType output_type) {
  axes.resize(std::max<std::size_t>(axes.size(), 4));
  Broadcast broadcast = {
      .output = strides_along(axes, output_type, [](const BroadcastAxis&) { return true; }),
      .columns = axes[1].size,
      .channels = axes[0].size,
      .type = type};
  for (int input = 0; input < 2; ++input) {
    broadcast.inputs[input] =
        strides_along(axes, type, [&](const BroadcastAxis& axis) { return axis.moves[input]; });
  }

  Domain domain = {.rows = axes[2].size, .columns = axes[1].size, .blocks = axes[0].size};
  std::int32_t input_images[2] = {1, 1};
  for (std::size_t i = 3; i < axes.size(); ++i) {
    Broadcast::ImageAxis& image_axis = broadcast.image_axes[i - 3];
    image_axis.size = axes[i].size;
    domain.images *= axes[i].size;
    for (int input = 0; input < 2; ++input) {
      if (!axes[i].moves[input]) continue;
      image_axis.steps[input] = input_images[input];
      input_images[input] *= axes[i].size;
    }
  }
  return {broadcast, split_outermost(domain, kElementGranule)};
}

// The rows of an input that is not broadcast if there are any, else the output's natural ones.
std::optional<BroadcastAxes> streaming_axes(const Lowering& lowering,
                                            const std::vector<TensorId>& inputs,
                                            const BroadcastAxes& axes) {
  const Shape& shape = lowering.output().shape;
  for (const TensorId id : inputs) {
    const std::optional<RowLayout> written = written_rows(lowering, id);
    if (!written || lowering.tensor(id).shape.elements() != shape.elements()) continue;
    if (auto cut = axes_by_rows(axes, shape, *written)) return cut;
  }
  const RowLayout natural = natural_rows(shape);
  return natural.can_stream() ? axes_by_rows(axes, shape, natural) : std::nullopt;
}

}  // namespace

Result<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape;
  for (int axis = std::max(a.rank(), b.rank()) - 1; axis >= 0; --axis) {
    const std::int32_t in_a = size_from_end(a, axis);
    const std::int32_t in_b = size_from_end(b, axis);
    if (in_a != in_b && in_a != 1 && in_b != 1) {
      return invalid("its inputs of shapes ", a, " and ", b, " do not broadcast");
    }
    shape.push_back(in_a == 1 ? in_b : in_a);
  }
  return shape;
}

BroadcastLayout lay_out_broadcast(const Shape& a, const Shape& b, DType type, DType output_type) {
  return lay_out_axes(merged_axes(a, b), type, output_type);
}

void emit_broadcast(Lowering& lowering, const BinaryRecipe& recipe, std::vector<TensorId> inputs,
                    TensorId output) {
  const BroadcastAxes merged = merged_axes(lowering.input(0).shape, lowering.input(1).shape);
  const std::optional<BroadcastAxes> axes = streaming_axes(lowering, inputs, merged);
  const BroadcastLayout layout =
      lay_out_axes(axes.value_or(merged), lowering.input().type, lowering.output().type);
  Task& task =
      lowering.emit(recipe.bind(lowering.target(), layout.broadcast), std::move(inputs), {output});
  task.domain = layout.domain;
  task.elementwise = true;
  if (!axes) return;
  task.row_windows.resize(2);
  for (int input = 0; input < 2; ++input) {
    const auto moves = [&](const BroadcastAxis& axis) { return axis.moves[input]; };
    if (std::all_of(axes->begin() + 2, axes->end(), moves)) {
      task.row_windows[input] = WindowAxis::identity(layout.domain.rows);
    }
  }
}

Status check_input_types_agree(const NodeView& view) {
  if (view.input(1).type == view.input().type) return {};
  return invalid("its inputs are ", view.input().type, " and ", view.input(1).type);
}

}  // namespace plumb::ops
