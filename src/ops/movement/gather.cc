// GATHER, GATHER_ND and EMBEDDING_LOOKUP.

#include <algorithm>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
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

// Whether an embedding's table is 8-bit and its result float32.
bool dequantizes_rows(const NodeView& view) {
  return is_8bit(view.data().type) && view.output().type == DType::float32;
}

Status check_row_scales(const Tensor& table) {
  const TensorQuantization& quant = table.quant;
  if (quant.per_channel() && (quant.axis != 0 || std::ssize(quant.scales) != table.shape[0])) {
    return unsupported("its table must have one scale, or one for each row");
  }
  if (!quant.is_symmetric()) return unsupported("its table has a zero point");
  for (std::size_t row = 0; row < std::max<std::size_t>(quant.scales.size(), 1); ++row) {
    PLUMB_TRY(channel_affine(table, "table", row));
  }
  return {};
}

Status infer_embedding(Inference& inference) {
  const Tensor& indices = inference.input(0);
  const Tensor& table = inference.data();
  if (indices.type != DType::int32) return invalid("its indices must be int32, not ", indices.type);
  PLUMB_TRY(check_rank(indices, "indices", 1));
  if (table.shape.rank() < 2) return invalid("its table has fewer than 2 dimensions");
  if (dequantizes_rows(inference)) {
    PLUMB_TRY(check_row_scales(table));
  } else {
    PLUMB_TRY(check_moved_type(inference, 1));
    if (table.quant.per_channel()) {
      return unsupported("its table has several scales, so its output must be float32");
    }
  }
  Shape shape = table.shape;
  shape[0] = indices.shape[0];
  inference.set_output_shape(shape);
  return {};
}

Status lower_embedding(Lowering& lowering) {
  const Node& node = lowering.node();
  const Tensor& rows = lowering.data();
  const std::int32_t count = lowering.output().shape[0];
  const std::int32_t row_elements = product_of(rows.shape, 1, rows.shape.rank());
  if (dequantizes_rows(lowering)) {
    const std::vector<float>& scales = rows.quant.scales;
    const EmbeddingParams p = {rows.shape[0], row_elements,
                               static_cast<std::int32_t>(scales.size())};
    Task& task = lowering.emit(table::embed_dequantized, p, node.inputs, node.outputs, scales);
    task.domain = {.rows = count};
    return {};
  }
  const GatherParams p = {.columns = count,
                          .slice_bytes = row_elements * element_bytes(rows),
                          .limits = {rows.shape[0]}};
  lowering.emit(table::gather, p, {node.inputs[1], node.inputs[0]}, node.outputs).domain =
      split_domain({.columns = count}, Domain::Axis::columns, 1);
  return {};
}

}  // namespace

std::span<const OpDefinition> gather_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::embedding_lookup,
       .arity = {2, 2},
       .roles = {.data = 1},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {int16, int32, int64, float16, boolean}},
       .compute = {infer_embedding, lower_embedding}},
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
