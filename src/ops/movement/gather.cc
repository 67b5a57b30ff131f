// GATHER, GATHER_ND and EMBEDDING_LOOKUP.

#include <algorithm>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"
#include "ops/movement/packed_matrix.h"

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

// Whether a table is 8-bit and the result float32.
bool dequantizes_rows(const NodeView& view) {
  const Tensor& table = view.data();
  const bool may =
      view.node().op == Op::embedding_lookup || table.weights_only || table.quant.block_size != 0;
  return may && is_8bit(table.type) && view.output().type == DType::float32;
}

// A table as a matrix, whose columns are its entries.
Region entries_of(const Tensor& table) {
  return Region::dense({table.shape[0], product_of(table.shape, 1, table.shape.rank())})
      .permuted({1, 0});
}

Status check_dequantized_table(const Tensor& table) {
  if (table.shape.rank() < 2) return invalid("its table has fewer than 2 dimensions");
  const TensorQuantization& quant = table.quant;
  if (quant.block_size == 0) {
    if (quant.per_channel() && quant.axis != 0) {
      return unsupported("its table must have one scale, or one for each row");
    }
    if (!quant.is_symmetric() && !table.weights_only)
      return unsupported("its table has a zero point");
  }
  return check_matrix_scales(table, entries_of(table), "table");
}

// Whether the table is packed, to be dequantized or to stay as small as in the file.
bool packs_table(const NodeView& view) {
  return dequantizes_rows(view) || (view.data().is_4bit() && view.data().is_constant());
}

// Picks entries along the table's first axis.
Status emit_packed_lookup(Lowering& lowering, TensorId indices) {
  const Tensor& table = lowering.data();
  const bool is_plain =
      table.encoding == Encoding::plain && table.quant.block_size == 0 && !table.weights_only;
  const MatrixForm form = !dequantizes_rows(lowering) ? MatrixForm::stored
                          : is_plain                  ? MatrixForm::symmetric
                                                      : MatrixForm::scaled;
  const PlacedRegion entries = {lowering.node().inputs[lowering.definition().roles.data],
                                entries_of(table)};
  const EmbeddingParams p = {describe_matrix(table, entries.region, form),
                             element_bytes(lowering.tensor(indices)), packing_offset(table, form)};
  const auto count = static_cast<std::int32_t>(lowering.tensor(indices).shape.elements());
  PLUMB_TRY_VALUE(packed, emit_packed_matrix(lowering, entries, form, {}));
  lowering.emit(table::look_up_rows, p, {indices, packed.tensor}, lowering.node().outputs)
      .domain = {.rows = count};
  return {};
}

Status infer_gather(Inference& inference) {
  const Tensor& indices = inference.input(1);
  if (indices.type != DType::int16 && indices.type != DType::int32 &&
      indices.type != DType::int64) {
    return invalid("its indices must be int16, int32 or int64, not ", indices.type);
  }
  PLUMB_TRY_VALUE(axes, gathered_axes(inference));
  if (dequantizes_rows(inference) && axes.last == 1) {
    PLUMB_TRY(check_dequantized_table(inference.data()));
  } else if (inference.data().quant.block_size != 0) {
    return unsupported(
        "its table is quantized in blocks, so it must give float32 rows of its first axis");
  } else {
    PLUMB_TRY(check_moved_type(inference));
  }
  std::vector<std::int64_t> dims = dims_of(inference.input().shape);
  dims.insert(dims.erase(dims.begin() + axes.first, dims.begin() + axes.last),
              indices.shape.begin() + axes.batch, indices.shape.begin() + axes.index_end);
  return set_checked_shape(inference, dims);
}

Status lower_gather(Lowering& lowering) {
  PLUMB_TRY_VALUE(axes, gathered_axes(lowering));
  if (lowering.node().op == Op::gather && axes.last == 1 && packs_table(lowering)) {
    return emit_packed_lookup(lowering, lowering.node().inputs[1]);
  }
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

Status infer_embedding(Inference& inference) {
  const Tensor& indices = inference.input(0);
  const Tensor& table = inference.data();
  if (indices.type != DType::int32) return invalid("its indices must be int32, not ", indices.type);
  PLUMB_TRY(check_rank(indices, "indices", 1));
  if (table.shape.rank() < 2) return invalid("its table has fewer than 2 dimensions");
  if (dequantizes_rows(inference)) {
    PLUMB_TRY(check_dequantized_table(table));
  } else {
    PLUMB_TRY(check_moved_type(inference, 1));
    if (table.quant.per_channel() || table.quant.block_size != 0) {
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
  if (packs_table(lowering)) return emit_packed_lookup(lowering, node.inputs[0]);
  const Tensor& rows = lowering.data();
  const std::int32_t count = lowering.output().shape[0];
  const std::int32_t row_elements = product_of(rows.shape, 1, rows.shape.rank());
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
  constexpr Traits kLooksUp = {.takes_blocks = true, .requantize = kMovesValues.requantize};
  static const OpDefinition kOps[] = {
      {.op = Op::embedding_lookup,
       .arity = {2, 2},
       .roles = {.data = 1},
       .traits = kLooksUp,
       .portability = {.tflite_lacks = {int16, int32, int64, float16, boolean, complex64}},
       .compute = {infer_embedding, lower_embedding}},
      {.op = Op::gather,
       .arity = {2, 2},
       .options = GatherOptions(),
       .traits = kLooksUp,
       .portability = {.tflite_lacks = {float16, complex64}},
       .compute = {infer_gather, lower_gather}},
      {.op = Op::gather_nd,
       .arity = {2, 2},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16, complex64}},
       .compute = {infer_gather, lower_gather}},
  };
  return kOps;
}

}  // namespace plumb::ops
