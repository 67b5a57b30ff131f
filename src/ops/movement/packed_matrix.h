// Turns a tensor into the matrices that products and lookups read. kernels/api/packed_matrix.h
// draws them.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/api/packed_matrix.h"
#include "ops/framework/operator.h"
#include "ops/movement/region.h"

namespace plumb::ops {

// What a packed matrix holds of a tensor.
enum class MatrixForm : std::uint8_t {
  stored,  // Its stored values.
  scaled,  // Its integers, with their scales and any zero points.
  // The same for a dynamic-range layer. Old converters labelled its int8 weights uint8.
  symmetric,
  dequantized,  // The float32 that a constant's integers stand for.
};

// In all of these, the region's last two axes are the depth and the columns, and any others are
// batches. Several scales belong to the columns, or to blocks of the depth.

// All but the StripFormat, which is the kernel's to choose.
PackedMatrix describe_matrix(const Tensor& tensor, const Region& region, MatrixForm form);

// What packing subtracts from each stored value.
std::int32_t packing_offset(const Tensor& tensor, MatrixForm form);

// Checks the scales and zero points of a quantized tensor. `role` names it in an error.
Status check_matrix_scales(const Tensor& tensor, const Region& region, const char* role);

struct PackedOperand {
  TensorId tensor = kAbsent;
  std::int32_t strip_stride = 0;
  std::vector<std::int32_t> batch_strides = {};  // For each batch axis of the region, in bytes.
};

// A constant is packed once for all its uses. Any other tensor is packed by a task, unless it
// already lies as the kernel reads it.
Result<PackedOperand> emit_packed_matrix(Lowering& lowering, const PlacedRegion& source,
                                         MatrixForm form, StripFormat strip);

}  // namespace plumb::ops
