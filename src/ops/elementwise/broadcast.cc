#include "ops/elementwise/broadcast.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ops/framework/arithmetic.h"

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

// Innermost first and at least four, with neighbours merged where both inputs allow.
std::vector<BroadcastAxis> merged_axes(const Shape& a, const Shape& b) {
  const int rank = std::max(a.rank(), b.rank());
  std::vector<BroadcastAxis> axes;
  for (int i = 0; i < rank; ++i) {
    const std::int32_t size = std::max(size_from_end(a, i), size_from_end(b, i));
    const BroadcastAxis axis = {size, {size_from_end(a, i) == size, size_from_end(b, i) == size}};
    if (rank == 4 && i >= 2) {
      axes.resize(i);
      axes.push_back(axis);
    } else if (!axes.empty() && axes.back().moves == axis.moves) {
      axes.back().size *= size;
    } else if (size > 1) {
      axes.push_back(axis);
    }
  }
  axes.resize(std::max<std::size_t>(axes.size(), 4));
  return axes;
}

// Takes `moves(axis)` for one operand. An axis of size 1 gets the stride of the one outside it, so
// that kernels see a longer run.
template <class Moves>
ByteStrides strides_along(const std::vector<BroadcastAxis>& axes, DType type, const Moves& moves) {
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
  const std::vector<BroadcastAxis> axes = merged_axes(a, b);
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

void emit_broadcast(Lowering& lowering, const BinaryRecipe& recipe, std::vector<TensorId> inputs,
                    TensorId output) {
  const Shape& shape = lowering.output().shape;
  const BroadcastLayout layout = lay_out_broadcast(lowering.input(0).shape, lowering.input(1).shape,
                                                   lowering.input().type, lowering.output().type);
  Task& task =
      lowering.emit(recipe.bind(lowering.target(), layout.broadcast), std::move(inputs), {output});
  task.domain = layout.domain;
  task.elementwise = true;
  if (shape.rank() != 4) return;
  task.row_windows.resize(2);
  for (int position = 0; position < 2; ++position) {
    const Shape& input = lowering.input(position).shape;
    if (input.rank() == 4 && input[0] == shape[0] && input[1] == shape[1]) {
      task.row_windows[position] = WindowAxis::identity(shape[1]);
    }
  }
}

Status check_input_types_agree(const NodeView& view) {
  if (view.input(1).type == view.input().type) return {};
  return invalid("its inputs are ", view.input().type, " and ", view.input(1).type);
}

}  // namespace plumb::ops
