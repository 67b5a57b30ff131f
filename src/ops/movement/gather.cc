// GATHER and GATHER_ND.

#include <algorithm>

#include "ops/framework/families.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// Indices replace the input's axes [first, last). The two tensors share `batch` leading axes, and
// the indices' axes [batch, index_end) go into the output.
struct GatheredAxes {
  int batch = 0;
  int first = 0;
  int last = 0;
  int index_end = 0;
};

Result<GatheredAxes> gathered_axes(const NodeView& view) {
  const Shape& input = view.input().shape;
  const Shape& indices = view.input(1).shape;
  if (view.node().op == Op::gather_nd) {
    if (indices.rank() == 0 || indices[indices.rank() - 1] > input.rank()) {
      return invalid("its indices of shape ", indices, " do not fit its input of shape ", input);
    }
    return GatheredAxes{0, 0, indices[indices.rank() - 1], indices.rank() - 1};
  }
  const auto& options = view.options<GatherOptions>();
  PLUMB_TRY_VALUE(axis, checked_axis(options.axis, input.rank()));
  const std::int32_t given = options.batch_dims;
  const std::int32_t batch = given < 0 ? given + indices.rank() : given;
  if (batch < 0 || batch > std::min(axis, indices.rank()) ||
      !std::equal(input.begin(), input.begin() + batch, indices.begin())) {
    return invalid("shapes ", input, " and ", indices, " do not share ", given,
                   " batch dimensions before axis ", axis);
  }
  return GatheredAxes{batch, axis, axis + 1, indices.rank()};
}

Status infer_gather(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  const Tensor& indices = inference.input(1);
  if (indices.type != DType::int16 && indices.type != DType::int32 &&
      indices.type != DType::int64) {
    return invalid("its indices must be int16, int32 or int64, not ", indices.type);
  }
  PLUMB_TRY_VALUE(axes, gathered_axes(inference));
  std::vector<std::int64_t> dims = dims_of(inference.input().shape);
  dims.insert(dims.erase(dims.begin() + axes.first, dims.begin() + axes.last),
              indices.shape.begin() + axes.batch, indices.shape.begin() + axes.index_end);
  return set_checked_shape(inference, dims);
}

Status lower_gather(Lowering& lowering) {
  PLUMB_TRY_VALUE(axes, gathered_axes(lowering));
  const Shape& input = lowering.input().shape;
  GatherParams p = {product_of(input, axes.batch, axes.first),
                    product_of(lowering.input(1).shape, axes.batch, axes.index_end),
                    product_of(input, axes.last, input.rank()) * element_bytes(lowering.input()),
                    element_bytes(lowering.input(1)), axes.last - axes.first};
  std::copy(input.begin() + axes.first, input.begin() + axes.last, p.limits);
  const Node& node = lowering.node();
  lowering.emit(table::gather, p, node.inputs, node.outputs).domain =
      split_domain({1, product_of(input, 0, axes.first), p.columns}, Domain::Axis::rows, 1);
  return {};
}

}  // namespace

std::span<const OpDefinition> gather_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::gather,
       .arity = {2, 2},
       .options = GatherOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16}},
       .compute = {infer_gather, lower_gather}},
      {.op = Op::gather_nd,
       .arity = {2, 2},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16}},
       .compute = {infer_gather, lower_gather}},
  };
  return kOps;
}

}  // namespace plumb::ops
