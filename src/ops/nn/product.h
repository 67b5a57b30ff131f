// Lowers matrix products, for any operator that is made of them. kernels/api/matmul.h has the
// arithmetic.
#pragma once

#include <vector>

#include "ops/framework/operator.h"
#include "ops/framework/row_layout.h"
#include "ops/movement/region.h"

namespace plumb::ops {

// The three regions have the same batch axes, at most Batches::kMaxAxes, and no offset. An operand
// that is broadcast has a step of 0. Either operand, and the bias, may be constant or not.
//
// The tensors' types decide the arithmetic:
//
//   left       right                    output
//   float32    float32                  float32
//   float32    8 or 4 bits              float32, dynamic-range unless `right` is weights-only
//   quantized  the same type, or int8   quantized
//   quantized  likewise                 int32, or int64 with wide sums: the bare sums and bias
struct Product {
  PlacedRegion left;    // Its last axes are rows and depth.
  PlacedRegion right;   // Depth and columns. Several scales run along the columns.
  PlacedRegion output;  // Rows and columns. The columns are adjacent.
  TensorId bias = kAbsent;
  Activation activation = {};
  bool symmetric = true;   // A dynamic-range product gives the rows of `left` no zero point.
  bool wide_sums = false;  // Integers are summed in 64 bits, and rounded once.

  [[nodiscard]] std::int64_t rows() const { return output.region.axes.end()[-2].count; }
  [[nodiscard]] std::int64_t depth() const { return left.region.axes.back().count; }
  [[nodiscard]] std::int64_t columns() const { return output.region.axes.back().count; }
  [[nodiscard]] std::size_t batch_axes() const { return output.region.axes.size() - 2; }
};

// All of `input`, as rows, times `weights`, whose first axis is the columns and whose others are
// the depth. That must be above 0.
Product dense_product(const NodeView& view, TensorId input, TensorId weights, TensorId bias,
                      TensorId output);

// The same product with as few batch axes as it can have. Batches that share their right operand
// become rows, where the strides allow it.
Product with_fewest_batches(Product product);

// The images and rows by which a product streams if it has no batches, and is dense.
RowLayout dense_rows(const Lowering& lowering, const Product& product);

// Checks the types and the quantization, but not the shapes.
Status check_product(const NodeView& view, const Product& product);

// The multipliers of a quantized output: one for each column, or one for all.
Result<std::vector<Multiplier>> product_multipliers(const NodeView& view, const Product& product);

// The rest are for a product that has been checked.

// The kernel that `emit_product` would call.
const Kernel& product_kernel(const Lowering& lowering, const Product& product);

Status emit_product(Lowering& lowering, Product product);

}  // namespace plumb::ops
