// BATCH_MATMUL.

#include <algorithm>
#include <utility>

#include "kernels/api/packed_matrix.h"
#include "ops/framework/arithmetic.h"
#include "ops/framework/bias_scale.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"
#include "ops/nn/dense.h"

namespace plumb::ops {
namespace {

constexpr int kMaxOperandRank = Batches::kMaxAxes + 2;

// The matrices of input 0 or 1, behind as many batch axes as the result has.
Region operand_region(const NodeView& view, std::size_t position, std::size_t rank) {
  const auto& options = view.options<BatchMatmulOptions>();
  Region region = Region::dense(dims_of(view.input(position).shape));
  if (!options.input_orders[position].empty())
    region = region.permuted(options.input_orders[position]);
  if (position == 0 ? options.adj_x : options.adj_y)
    std::swap(region.axes.back(), region.axes.end()[-2]);
  region.axes.insert(region.axes.begin(), rank - region.axes.size(), Region::Axis());
  return region;
}

// `order` is that of a TRANSPOSE which follows. The region's axes are still the product's.
Region output_region(const std::vector<std::int64_t>& dims,
                     const std::vector<std::int64_t>& order) {
  if (order.empty()) return Region::dense(dims);
  const Region transposed = Region::dense(Region::dense(dims).permuted(order).dims());
  Region region = transposed;
  for (std::size_t k = 0; k < order.size(); ++k) region.axes[order[k]] = transposed.axes[k];
  return region;
}

Result<Product> describe(const NodeView& view) {
  const Shape& left_shape = view.input(0).shape;
  const Shape& right_shape = view.input(1).shape;
  const int rank = std::max(left_shape.rank(), right_shape.rank());
  if (std::min(left_shape.rank(), right_shape.rank()) < 2 || rank > kMaxOperandRank) {
    return invalid("its inputs of shapes ", left_shape, " and ", right_shape,
                   " must each have 2 to ", kMaxOperandRank, " dimensions");
  }
  Region left = operand_region(view, 0, rank);
  Region right = operand_region(view, 1, rank);
  if (left.axes.back().count != right.axes[rank - 2].count) {
    return invalid("its inputs of shapes ", left_shape, " and ", right_shape, " have depths of ",
                   left.axes.back().count, " and ", right.axes[rank - 2].count);
  }
  for (int k = 0; k < rank - 2; ++k) {
    if (left.axes[k].count == 1) left.axes[k] = {right.axes[k].count, 0};
    if (right.axes[k].count == 1) right.axes[k] = {left.axes[k].count, 0};
    if (left.axes[k].count != right.axes[k].count) {
      return invalid("the batches of shapes ", left_shape, " and ", right_shape,
                     " cannot be broadcast");
    }
  }
  std::vector<std::int64_t> dims = left.dims();
  dims.back() = right.axes.back().count;
  const Node& node = view.node();
  const auto& options = view.options<BatchMatmulOptions>();
  return Product{.left = {node.inputs[0], std::move(left)},
                 .right = {node.inputs[1], std::move(right)},
                 .output = {node.outputs[0], output_region(dims, options.output_order)},
                 .activation = node.activation,
                 .symmetric = !options.asymmetric_quantize_inputs,
                 .wide_sums = view.input().type == DType::int16};
}

// Nothing rescales an int32 output, so it may state no other meaning than the sums have.
bool takes_bare_sums(const NodeView& view) {
  const Tensor sums = {.quant = quantization_of_sums(view.input(0), view.input(1))};
  return !view.output().quant.states_scale() ||
         (sums.quant.states_scale() && same_quantization(sums, view.output()));
}

Status infer_batch_matmul(Inference& inference) {
  PLUMB_TRY_VALUE(product, describe(inference));
  PLUMB_TRY(check_product(inference, product));
  const DType type = inference.input().type;
  const Tensor& output = inference.output();
  if (output.type != type && (type != DType::int8 || output.type != DType::int32)) {
    return invalid("its input is ", type, ", but its output is ", output.type);
  }
  if (output.type == DType::int32 && !takes_bare_sums(inference)) {
    return unsupported("its int32 output must have no scale, or that of its sums");
  }
  const std::vector<std::int64_t>& order = inference.options<BatchMatmulOptions>().output_order;
  const Region& region = product.output.region;
  return set_checked_shape(inference, (order.empty() ? region : region.permuted(order)).dims());
}

// A single column would leave most lanes empty, and as a single row it needs no packing. So a
// constant matrix times a vector is computed as the transposed vector times the transposed matrix.
void swap_if_vector(const NodeView& view, Product& product) {
  const Tensor& left = view.tensor(product.left.tensor);
  const Tensor& right = view.tensor(product.right.tensor);
  if (product.columns() != 1 || !left.is_constant() || right.is_constant() ||
      left.type != right.type || left.quant.per_channel() ||
      product.output.region.axes.end()[-2].step != 1) {
    return;
  }
  std::swap(product.left, product.right);
  for (PlacedRegion* operand : {&product.left, &product.right, &product.output}) {
    std::swap(operand->region.axes.back(), operand->region.axes.end()[-2]);
  }
}

Status lower_batch_matmul(Lowering& lowering) {
  PLUMB_TRY_VALUE(product, describe(lowering));
  swap_if_vector(lowering, product);
  return emit_dense(lowering, product);
}

std::string find_obstacle(const NodeView& view) {
  if (view.input(1).encoding != Encoding::plain)
    return "has 4-bit weights, which TFLite cannot run";
  const bool scales_columns = is_quantized(view.input().type) && view.input(1).quant.per_channel();
  return scales_columns ? "has a scale for each column, which TFLite ignores" : "";
}

}  // namespace

std::span<const OpDefinition> batch_matmul_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::batch_matmul,
       .arity = {2, 2},
       .options = BatchMatmulOptions(),
       .traits = {.takes_activation = true, .inexact_in_float = true},
       .portability = {.tflite_lacks = {DType::uint8}, .find_obstacle = find_obstacle},
       .compute = {infer_batch_matmul, lower_batch_matmul}},
  };
  return kOps;
}

}  // namespace plumb::ops
