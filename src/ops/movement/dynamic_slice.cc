// The copies whose bounds come from data: a SLICE or STRIDED_SLICE that moves, and
// REVERSE_SEQUENCE.
#include "ops/movement/dynamic_slice.h"

#include <algorithm>

#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// The runs of the node's output, in work items long enough that two threads seldom share a cache
// line.
Domain domain_of_runs(const NodeView& view, std::int32_t run_bytes) {
  return {.rows = static_cast<std::int32_t>(view.output().bytes()) / run_bytes,
          .granule = divide_up(4 * kCacheLine, run_bytes)};
}

Status infer_reverse_sequence(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  PLUMB_TRY(check_index_type(inference.input(1), "lengths"));
  const Shape& shape = inference.input().shape;
  const auto [sequence, batch] = inference.options<ReverseSequenceOptions>();
  if (sequence == batch || std::min(sequence, batch) < 0 ||
      std::max(sequence, batch) >= shape.rank()) {
    return invalid("its axes ", sequence, " and ", batch, " are not two of those of ", shape);
  }
  if (inference.input(1).shape != Shape{shape[batch]}) {
    return invalid("its lengths of shape ", inference.input(1).shape, " do not fit a batch of ",
                   shape[batch]);
  }
  inference.set_output_shape(shape);
  return {};
}

Status lower_reverse_sequence(Lowering& lowering) {
  const Shape& shape = lowering.input().shape;
  const auto& options = lowering.options<ReverseSequenceOptions>();
  const int inner = std::max(options.sequence_axis, options.batch_axis) + 1;
  const auto describe = [&](int axis) {
    return ReverseSequenceParams::Axis{shape[axis], product_of(shape, axis + 1, inner)};
  };
  const ReverseSequenceParams p = {
      describe(options.batch_axis), describe(options.sequence_axis),
      product_of(shape, inner, shape.rank()) * element_bytes(lowering.input()),
      element_bytes(lowering.input(1))};
  const Node& node = lowering.node();
  lowering.emit(table::reverse_sequence, p, node.inputs, node.outputs).domain =
      domain_of_runs(lowering, p.run_bytes);
  return {};
}

}  // namespace

void emit_dynamic_slice(Lowering& lowering, const Slicing& slicing) {
  const auto rank = static_cast<std::int32_t>(slicing.axes.size());
  std::int32_t step = element_bytes(lowering.input());
  DynamicSliceParams p = {.rank = rank,
                          .outer_axes = rank,
                          .run_bytes = step,
                          .begin_bytes = element_bytes(lowering.input(1)),
                          .end_bytes = element_bytes(lowering.input(2))};
  for (std::int32_t k = rank - 1; k >= 0; --k) {
    const SlicedAxis& axis = slicing.axes[k];
    const auto count = static_cast<std::int32_t>(axis.positions.count);
    p.axes[k] = {axis.subscript, axis.bound, count, step};
    // An axis joins the run if the run is all that lies inside it, and its positions are adjacent.
    if (p.outer_axes == k + 1 && p.run_bytes == step &&
        (axis.subscript.stride == 1 || count == 1)) {
      p.outer_axes = k;
      p.run_bytes *= count;
    }
    step *= axis.subscript.size;
  }
  const Node& node = lowering.node();
  Task& task = lowering.emit(table::dynamic_slice, p,
                             {node.inputs[0], node.inputs[1], node.inputs[2]}, node.outputs);
  task.domain = domain_of_runs(lowering, p.run_bytes);
}

std::span<const OpDefinition> dynamic_slice_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::reverse_sequence,
       .arity = {2, 2},
       .options = ReverseSequenceOptions(),
       .traits = kKeepsValues,
       .portability = {.tflite_lacks = {int8, float16, boolean, complex64}},
       .compute = {infer_reverse_sequence, lower_reverse_sequence}},
  };
  return kOps;
}

}  // namespace plumb::ops
