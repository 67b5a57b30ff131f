#include "ops/movement/movement.h"

#include <cstring>
#include <utility>

#include "core/dtype.h"

namespace plumb::ops {

Status check_moved_type(const NodeView& view, std::size_t position) {
  const DType type = view.input(position).type;
  for (std::size_t k = 0; k < view.node().outputs.size(); ++k) {
    if (view.output(k).type != type) {
      return invalid("its input ", position, " is ", type, ", but its output is ",
                     view.output(k).type);
    }
  }
  return {};
}

Status infer_index_type(Inference& inference) {
  const DType type =
      inference.options<IndexOptions>().output_type.value_or(inference.output().type);
  if (type != DType::int32 && type != DType::int64) {
    return invalid("its output must be int32 or int64, not ", type);
  }
  inference.set_output_type(type, 0);
  return {};
}

Status check_index_type(const Tensor& indices, const char* name) {
  if (indices.type == DType::int32 || indices.type == DType::int64) return {};
  return invalid("its ", name, " must be int32 or int64, not ", indices.type);
}

Status check_rank(const Tensor& tensor, const char* role, int rank) {
  if (tensor.shape.rank() == rank) return {};
  return invalid("its ", role, " must have ", rank, " dimensions, not ", tensor.shape.rank());
}

Result<int> checked_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return invalid("its axis ", axis, " is out of range for ", rank, " dimensions");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Result<int> constant_axis(const NodeView& view, std::size_t position, int rank) {
  PLUMB_TRY_VALUE(axes, counted_integers(view, position, "axis", 1));
  return checked_axis(axes[0], rank);
}

Result<std::vector<std::int64_t>> counted_integers(const NodeView& view, std::size_t position,
                                                   const char* name, std::int64_t count) {
  if (const std::int64_t given = view.input(position).shape.elements(); given != count) {
    return invalid("its ", name, " must have ", count, " values, not ", given);
  }
  PLUMB_TRY_VALUE(values, view.constant_integers(position, name));
  for (const std::int64_t value : values) {
    if (!range_of(DType::int32).contains(value)) {
      return unsupported("the value ", value, " of its ", name, " needs more than 32 bits");
    }
  }
  return std::move(values);
}

Result<Shape> checked_shape(std::span<const std::int64_t> dims) {
  if (dims.size() > Shape::kMaxRank) {
    return unsupported("its output would have ", dims.size(), " dimensions; the limit is ",
                       Shape::kMaxRank);
  }
  Shape shape;
  for (const std::int64_t dim : dims) {
    if (dim < 0 || dim > kMaxBytes) return invalid("its output would have a dimension of ", dim);
    shape.push_back(static_cast<std::int32_t>(dim));
  }
  return shape;
}

Status set_checked_shape(Inference& inference, std::span<const std::int64_t> dims,
                         std::size_t position) {
  PLUMB_TRY_VALUE(shape, checked_shape(dims));
  inference.set_output_shape(shape, position);
  return {};
}

std::int32_t product_of(const Shape& shape, int first, int last) {
  std::int32_t product = 1;
  for (int axis = first; axis < last; ++axis) product *= shape[axis];
  return product;
}

TensorId add_temporary(Lowering& lowering, const Tensor& like, const Shape& shape) {
  return lowering.add_tensor({.type = like.type, .shape = shape, .quant = like.quant});
}

TensorId add_zero_of(Lowering& lowering, const Tensor& tensor) {
  // Every target is little-endian, so a narrow integer is the first bytes of a wide one.
  const std::int64_t zero = is_quantized(tensor.type) ? tensor.quant.zero_point() : 0;
  std::vector<std::byte> bytes(size_of(tensor.type));
  std::memcpy(bytes.data(), &zero, bytes.size());
  Tensor constant;
  constant.type = tensor.type;
  constant.data = share(std::move(bytes));
  return lowering.add_tensor(std::move(constant));
}

Status check_zero_is_stored(const Tensor& tensor) {
  if (range_of(tensor.type).contains(tensor.quant.zero_point())) return {};
  return invalid("its zero point ", tensor.quant.zero_point(), " is outside ", tensor.type);
}

}  // namespace plumb::ops
