// PAD, PADV2 and MIRROR_PAD.
#include "ops/movement/pad.h"

#include <algorithm>

#include <utility>
#include "core/dtype.h"
#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

PadMode mode_of(const Node& node) {
  if (node.op != Op::mirror_pad) return PadMode::constant;
  return node.options_as<MirrorPadOptions>().symmetric ? PadMode::symmetric : PadMode::reflect;
}

Result<std::vector<PadAxis>> pad_axes(const NodeView& view) {
  const Shape& shape = view.input().shape;
  PLUMB_TRY_VALUE(pads, counted_integers(view, 1, "paddings", 2 * shape.rank()));
  const PadMode mode = mode_of(view.node());
  std::vector<PadAxis> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto [min, max] = std::minmax(pads[2 * axis], pads[2 * axis + 1]);
    if (min < 0) return invalid("its padding of axis ", axis, " is ", min);
    if (mode != PadMode::constant && max > 0 &&
        max > shape[axis] - (mode == PadMode::reflect ? 1 : 0)) {
      return invalid("it cannot mirror ", max, " elements of axis ", axis, " of ", shape);
    }
    axes.push_back({static_cast<std::int32_t>(pads[2 * axis]), shape[axis],
                    static_cast<std::int32_t>(pads[2 * axis + 1])});
  }
  return axes;
}

Status check_pad_constant(const NodeView& view) {
  if (!view.has_input(2)) return check_zero_is_stored(view.output());
  PLUMB_TRY(check_moved_type(view, 2));
  const Tensor& constant = view.input(2);
  if (constant.shape.elements() != 1) {
    return invalid("its constant must be one value, not ", constant.shape.elements());
  }
  return {};
}

Status infer_pad(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  PLUMB_TRY(check_pad_constant(inference));
  PLUMB_TRY_VALUE(axes, pad_axes(inference));
  std::vector<std::int64_t> dims;
  dims.reserve(axes.size());
  for (const PadAxis& axis : axes) {
    dims.push_back(std::int64_t{axis.before} + axis.input + axis.after);
  }
  return set_checked_shape(inference, dims);
}

Status lower_pad(Lowering& lowering) {
  PLUMB_TRY_VALUE(axes, pad_axes(lowering));
  const Node& node = lowering.node();
  const TensorId constant =
      lowering.has_input(2) ? node.inputs[2] : add_zero_of(lowering, lowering.output());
  emit_pad(lowering, axes, mode_of(node), {node.inputs[0], constant, node.outputs[0]});
  return {};
}

Task& emit_image_pad(Lowering& lowering, std::int32_t images, const PadParams& p,
                     const PadOperands& operands) {
  Task& task = lowering.emit(table::pad, p, {operands.input, operands.constant}, {operands.output});
  task.domain = {images, p.y.output()};
  return task;
}

bool is_padded(const PadAxis& axis) { return axis.output() != axis.input; }

}  // namespace

void emit_pad(Lowering& lowering, std::span<const PadAxis> axes, PadMode mode,
              const PadOperands& operands) {
  const std::int32_t bytes = element_bytes(lowering.input());
  if (std::ranges::none_of(axes, is_padded)) return lowering.alias(operands.output, operands.input);

  // The kernel pads the last three axes. Each padded axis before those takes a pass of its own.
  const int rank = static_cast<int>(axes.size());
  const int outer = std::max(rank - 3, 0);
  Shape shape = lowering.input().shape;
  PadOperands pass = operands;
  for (int axis = 0; axis < outer; ++axis) {
    if (!is_padded(axes[axis])) continue;
    shape[axis] = axes[axis].output();
    const bool is_last = std::ranges::none_of(axes.subspan(axis + 1), is_padded);
    pass.output = is_last ? operands.output : add_temporary(lowering, lowering.input(), shape);
    const PadAxis rest = {.input = product_of(shape, axis + 1, rank)};
    emit_image_pad(lowering, product_of(shape, 0, axis), {axes[axis], {}, rest, bytes, mode}, pass);
    if (is_last) return;
    pass.input = pass.output;
  }

  pass.output = operands.output;
  const auto from_end = [&](int back) { return back <= rank ? axes[rank - back] : PadAxis{}; };
  PadParams p = {from_end(3), from_end(2), from_end(1), bytes, mode};
  std::int32_t images = product_of(shape, 0, outer);
  // A sequence has its rows where a picture has its columns. The kernel takes many such rows at
  // once unless each needs padding of its own, which only long rows repay.
  const bool has_quick_rows =
      mode == PadMode::constant && (!is_padded(p.channels) || p.channels.input >= kElementGranule);
  if (!is_padded(p.y) && (rank < 4 || p.y.input == 1) && has_quick_rows) {
    images *= p.y.input;
    p.y = std::exchange(p.x, {});
  }
  Task& task = emit_image_pad(lowering, images, p, pass);
  if (shape.elements() > 0 && (mode == PadMode::constant || !is_padded(p.y))) {
    task.row_windows = {WindowAxis{p.y.input, p.y.output(), 1, 1, 1, p.y.before}, std::nullopt};
  }
}

std::span<const OpDefinition> pad_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::mirror_pad,
       .arity = {2, 2},
       .options = MirrorPadOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16, boolean, complex64}},
       .compute = {infer_pad, lower_pad}},
      {.op = Op::pad,
       .arity = {2, 3},
       .traits = kMergesValues,
       .portability = {.tflite_lacks = {float16, boolean, complex64}},
       .compute = {infer_pad, lower_pad}},
      {.op = Op::padv2,
       .arity = {2, 3},
       .traits = kMergesValues,
       .portability = {.tflite_lacks = {float16, boolean, complex64}},
       .compute = {infer_pad, lower_pad}},
  };
  return kOps;
}

}  // namespace plumb::ops
