// SELECT, SELECT_V2, ONE_HOT and DYNAMIC_UPDATE_SLICE, which take each element from one of two
// inputs, as a third says.
#include <algorithm>
#include <array>

#include "ops/elementwise/broadcast.h"
#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// The shapes of the three inputs, such that they broadcast as in NumPy. The condition of SELECT may
// be a vector that goes with the first axis, and not with the last.
Result<std::array<Shape, 3>> selection_shapes(const NodeView& view) {
  std::array shapes = {view.input(0).shape, view.input(1).shape, view.input(2).shape};
  const auto is_single = [](const Shape& shape) { return shape.elements() == 1; };
  if (view.node().op == Op::select_v2 || std::ranges::all_of(shapes, is_single)) return shapes;
  Shape& condition = shapes[0];
  const Shape& values = shapes[1];
  const bool picks_rows = condition.rank() == 1 && values.rank() > 0 && condition[0] == values[0];
  if (values != shapes[2] || (condition != values && condition.rank() != 0 && !picks_rows)) {
    return invalid("its condition of shape ", condition, " does not fit values of shapes ", values,
                   " and ", shapes[2]);
  }
  while (condition.rank() < values.rank()) condition.push_back(1);
  return shapes;
}

Status infer_select(Inference& inference) {
  if (inference.input().type != DType::boolean) {
    return invalid("its condition must be bool, not ", inference.input().type);
  }
  PLUMB_TRY(check_moved_type(inference, 1));
  PLUMB_TRY(check_moved_type(inference, 2));
  PLUMB_TRY_VALUE(shapes, selection_shapes(inference));
  PLUMB_TRY_VALUE(values, broadcast_shape(shapes[1], shapes[2]));
  PLUMB_TRY_VALUE(shape, broadcast_shape(shapes[0], values));
  inference.set_output_shape(shape);
  return {};
}

Status lower_select(Lowering& lowering) {
  PLUMB_TRY_VALUE(shapes, selection_shapes(lowering));
  const Shape& output = lowering.output().shape;
  SelectParams p = {.element_bytes = element_bytes(lowering.output())};
  SelectParams::Axis* last = nullptr;
  std::int32_t strides[3] = {1, 1, 1};
  for (int from_end = 1; from_end <= output.rank(); ++from_end) {
    SelectParams::Axis axis = {output[output.rank() - from_end]};
    if (axis.size == 1) continue;
    // An axis joins the one inside it if every input goes straight on from the one to the other.
    bool joins = last != nullptr;
    for (int k = 0; k < 3; ++k) {
      const bool moves =
          from_end <= shapes[k].rank() && shapes[k][shapes[k].rank() - from_end] != 1;
      axis.steps[k] = moves ? strides[k] : 0;
      if (moves) strides[k] *= axis.size;
      joins = joins && axis.steps[k] == last->steps[k] * last->size;
    }
    if (joins) {
      last->size *= axis.size;
    } else {
      last = last == nullptr ? p.axes : last + 1;
      *last = axis;
    }
  }
  const Node& node = lowering.node();
  Task& task = lowering.emit(table::select_elements, p, node.inputs, node.outputs);
  const auto rows = static_cast<std::int32_t>(output.elements() / p.axes[0].size);
  task.domain = split_outermost({.rows = rows, .blocks = p.axes[0].size}, kElementGranule);
  task.elementwise = true;
  return {};
}

Result<int> one_hot_axis(const NodeView& view) {
  return checked_axis(view.options<OneHotOptions>().axis, view.input().shape.rank() + 1);
}

Status infer_one_hot(Inference& inference) {
  PLUMB_TRY(check_index_type(inference.input(), "indices"));
  for (const std::size_t position : {2, 3}) {
    PLUMB_TRY(check_moved_type(inference, position));
    const std::int64_t count = inference.input(position).shape.elements();
    if (count != 1) return invalid("its input ", position, " must have 1 value, not ", count);
  }
  PLUMB_TRY_VALUE(depth, counted_integers(inference, 1, "depth", 1));
  PLUMB_TRY_VALUE(axis, one_hot_axis(inference));
  std::vector<std::int64_t> dims = dims_of(inference.input().shape);
  dims.insert(dims.begin() + axis, depth[0]);
  return set_checked_shape(inference, dims);
}

Status lower_one_hot(Lowering& lowering) {
  PLUMB_TRY_VALUE(axis, one_hot_axis(lowering));
  const Shape& shape = lowering.output().shape;
  const OneHotParams p = {shape[axis], product_of(shape, axis + 1, shape.rank()),
                          element_bytes(lowering.input()), element_bytes(lowering.output())};
  const std::vector<TensorId>& inputs = lowering.node().inputs;
  Task& task =
      lowering.emit(table::one_hot, p, {inputs[0], inputs[2], inputs[3]}, lowering.node().outputs);
  task.domain = {.rows = product_of(shape, 0, axis)};
  return {};
}

Status infer_update_slice(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference, 0));
  PLUMB_TRY(check_moved_type(inference, 1));
  PLUMB_TRY(check_index_type(inference.input(2), "start"));
  const Shape& shape = inference.input().shape;
  const Shape& update = inference.input(1).shape;
  if (!std::ranges::equal(update, shape, std::ranges::less_equal())) {
    return invalid("its update of shape ", update, " does not fit its input of shape ", shape);
  }
  if (inference.input(2).shape != Shape{shape.rank()}) {
    return invalid("its start must be a vector of ", shape.rank(), " values, not of shape ",
                   inference.input(2).shape);
  }
  inference.set_output_shape(shape);
  return {};
}

Status lower_update_slice(Lowering& lowering) {
  const Node& node = lowering.node();
  if (lowering.input(1).bytes() == 0) {
    lowering.alias(node.outputs[0], node.inputs[0]);
    return {};
  }
  UpdateSliceParams p = {.rank = lowering.input().shape.rank(),
                         .index_bytes = element_bytes(lowering.input(2)),
                         .element_bytes = element_bytes(lowering.output())};
  std::ranges::copy(lowering.input().shape, p.sizes);
  std::ranges::copy(lowering.input(1).shape, p.box_sizes);
  lowering.emit(table::update_slice, p, node.inputs, node.outputs).overwrites = {0};
  return {};
}

}  // namespace

std::span<const OpDefinition> indexing_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::dynamic_update_slice,
       .arity = {3, 3},
       .traits = kMergesValues,
       .portability = {.tflite_lacks = {DType::uint8, DType::int16, DType::complex64}},
       .compute = {infer_update_slice, lower_update_slice}},
      {.op = Op::one_hot,
       .arity = {4, 4},
       .roles = {.data = 2},
       .options = OneHotOptions(),
       .traits = kMergesValues,
       .portability = {.tflite_lacks = {DType::int16, DType::float16, DType::complex64}},
       .compute = {infer_one_hot, lower_one_hot}},
      {.op = Op::select,
       .arity = {3, 3},
       .roles = {.data = 1},
       .traits = {.elementwise = true, .requantize = Requantize::inputs},
       .portability = {.tflite_lacks = {DType::float16, DType::complex64}},
       .compute = {infer_select, lower_select}},
      {.op = Op::select_v2,
       .arity = {3, 3},
       .roles = {.data = 1},
       .traits = {.elementwise = true, .requantize = Requantize::inputs},
       .portability = {.tflite_lacks = {DType::float16, DType::complex64}},
       .compute = {infer_select, lower_select}},
  };
  return kOps;
}

}  // namespace plumb::ops
