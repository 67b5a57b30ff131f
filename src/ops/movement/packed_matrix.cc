#include "ops/movement/packed_matrix.h"

#include <algorithm>
#include <utility>

#include "core/target.h"
#include "ir/packing.h"
#include "ops/framework/arithmetic.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// The distance in elements between the neighbours along a tensor's axis.
std::int32_t step_along(const Shape& shape, int axis) {
  return product_of(shape, axis + 1, shape.rank());
}

// For each span of each column.
std::vector<Affine> span_affines(const Tensor& tensor, const PackedMatrix& matrix) {
  if (!matrix.has_scales) return {};
  const TensorQuantization& quant = tensor.quant;
  std::vector<Affine> affines(static_cast<std::size_t>(matrix.columns) * matrix.spans);
  for (std::size_t i = 0; i < affines.size(); ++i) {
    const std::size_t index = quant.per_channel() ? i : 0;
    affines[i] = {quant.scales[index], quant.zero_points[index]};
  }
  return affines;
}

// As DEQUANTIZE gives them.
std::vector<float> real_values(const Tensor& constant) {
  const TensorQuantization& quant = constant.quant;
  const std::size_t run = quant.block_size != 0 ? quant.block_size
                          : quant.per_channel() ? step_along(constant.shape, quant.axis)
                                                : constant.shape.elements();
  std::vector<float> values(constant.shape.elements());
  for (std::size_t first = 0; first < values.size(); first += run) {
    const std::size_t index = first / run % quant.scales.size();
    for (std::size_t i = first; i < first + run; ++i) {
      const std::int32_t stored = load_integer(constant.type, constant.data.bytes.data(), i);
      values[i] = quant.scales[index] * static_cast<float>(stored - quant.zero_points[index]);
    }
  }
  return values;
}

// Every row packs the same bytes, so a target that cannot run here gets the reference's.
void pack_constant(const PackMatrixParams& p, const Tensor& constant, Target target,
                   std::byte* packed) {
  const Features features = features_of(runs_here(target) ? target : Target::reference);
  KernelFunction* const pack = table::pack_matrix.choose(p, features)->kernel.run;
  const bool dequantizes = p.source_type == DType::float32 && constant.type != DType::float32;
  const std::vector<float> reals = dequantizes ? real_values(constant) : std::vector<float>();
  const std::vector<Affine> affines = span_affines(constant, p.matrix);
  const std::vector<std::byte> params =
      joined_bytes(std::as_bytes(std::span(&p, 1)), std::as_bytes(std::span(affines)));
  const InputRows input = {
      (dequantizes ? std::as_bytes(std::span(reals)) : constant.data.bytes).data()};
  const OutputRows output = {packed};
  for (std::int32_t image = 0; image < p.batches.count(); ++image) {
    pack({params.data(),
          &input,
          &output,
          nullptr,
          {.image = image, .blocks = {0, p.matrix.strips()}}});
  }
}

// A plain matrix of whole steps is no more than columns whose values are adjacent.
bool is_already_packed(const PackMatrixParams& p) {
  const PackedMatrix& matrix = p.matrix;
  return matrix.strip.columns == 1 && matrix.span_start(0) == 0 && !matrix.has_scales &&
         p.unsigned_offset() == 0 && p.depth_stride * 8 == matrix.value_bits &&
         matrix.depth % matrix.step_depth() == 0;
}

DType source_type(const Tensor& tensor, MatrixForm form) {
  if (form == MatrixForm::dequantized) return DType::float32;
  return form == MatrixForm::symmetric ? DType::int8 : tensor.type;
}

}  // namespace

PackedMatrix describe_matrix(const Tensor& tensor, const Region& region, MatrixForm form) {
  const auto depth = static_cast<std::int32_t>(region.axes.end()[-2].count);
  const bool has_scales = form == MatrixForm::scaled || form == MatrixForm::symmetric;
  const bool has_blocks = has_scales && tensor.quant.block_size != 0 && depth != 0;
  const bool is_4bit = tensor.is_4bit() && form != MatrixForm::dequantized;
  return {
      .depth = depth,
      .columns = static_cast<std::int32_t>(region.axes.back().count),
      .spans = has_blocks ? depth / tensor.quant.block_size : 1,
      .span_depth = has_blocks ? tensor.quant.block_size : depth,
      .value_bits = static_cast<std::uint8_t>(is_4bit ? 4 : 8 * size_of(source_type(tensor, form))),
      .has_scales = has_scales,
      .has_zero_points = form == MatrixForm::scaled &&
                         (tensor.type == DType::uint8 || !tensor.quant.is_symmetric())};
}

std::int32_t packing_offset(const Tensor& tensor, MatrixForm form) {
  const PackMatrixParams p = {
      .matrix = {.value_bits = static_cast<std::uint8_t>(tensor.is_4bit() ? 4 : 8)},
      .source_type = source_type(tensor, form)};
  return p.unsigned_offset();
}

Status check_matrix_scales(const Tensor& tensor, const Region& region, const char* role) {
  const TensorQuantization& quant = tensor.quant;
  const Region::Axis columns = region.axes.back();
  if (quant.per_channel() && quant.block_size == 0 &&
      (std::ssize(quant.scales) != columns.count ||
       step_along(tensor.shape, quant.axis) != columns.step)) {
    return invalid("its ", role, " has ", quant.scales.size(), " scales along axis ", quant.axis,
                   ", which is not that of its ", columns.count, " output channels");
  }
  for (std::size_t k = 0; k < std::max<std::size_t>(quant.scales.size(), 1); ++k) {
    PLUMB_TRY(weight_affine(tensor, role, k));
  }
  return {};
}

Result<PackedOperand> emit_packed_matrix(Lowering& lowering, const PlacedRegion& source,
                                         MatrixForm form, StripFormat strip) {
  const Tensor& tensor = lowering.tensor(source.tensor);
  const std::vector<Region::Axis>& axes = source.region.axes;
  PackMatrixParams p = {.matrix = describe_matrix(tensor, source.region, form),
                        .source_type = source_type(tensor, form)};
  p.matrix.strip = strip;
  if (capped_product(tensor.shape.elements(), size_of(p.source_type)) > kMaxBytes) {
    return unsupported("its dequantized weights would exceed ", kMaxBytes, " bytes");
  }
  const auto stride = [&](const Region::Axis& axis) {
    return static_cast<std::int32_t>(axis.step * size_of(p.source_type));
  };
  p.depth_stride = stride(axes.end()[-2]);
  p.column_stride = stride(axes.back());

  const std::size_t batch_axes = axes.size() - 2;
  PackedOperand operand = {source.tensor, p.column_stride, std::vector<std::int32_t>(batch_axes)};
  if (is_already_packed(p)) {
    std::transform(axes.begin(), axes.end() - 2, operand.batch_strides.begin(), stride);
    return operand;
  }

  // Each matrix is packed once, however often it is broadcast.
  std::int64_t bytes = p.matrix.bytes();
  for (std::size_t k = batch_axes, next = 0; k-- > 0 && bytes <= kMaxBytes;) {
    if (axes[k].step == 0) continue;
    operand.batch_strides[k] = static_cast<std::int32_t>(bytes);
    p.batches.sizes[next] = static_cast<std::int32_t>(axes[k].count);
    p.batches.strides[next++] = {.right = stride(axes[k]), .output = operand.batch_strides[k]};
    bytes = capped_product(bytes, axes[k].count);
  }
  if (bytes > kMaxBytes)
    return unsupported("its packed operand would exceed ", kMaxBytes, " bytes");
  operand.strip_stride = static_cast<std::int32_t>(p.matrix.strip_bytes());
  if (bytes == 0) return operand;  // Nothing is read of it.

  if (tensor.is_constant()) {
    PackingKey key("matrix");
    key.add(tensor).add_value(p);
    operand.tensor = lowering.packed(std::move(key), bytes,
                                     [p, tensor, target = lowering.target()](std::byte* packed) {
                                       pack_constant(p, tensor, target, packed);
                                     });
    return operand;
  }
  const std::vector<Affine> affines = span_affines(tensor, p.matrix);
  operand.tensor =
      lowering.add_tensor({.type = DType::uint8, .shape = {static_cast<std::int32_t>(bytes)}});
  lowering.emit(table::pack_matrix, p, {source.tensor}, {operand.tensor}, affines).domain = {
      .images = p.batches.count(), .blocks = p.matrix.strips(), .split = Domain::Axis::blocks};
  return operand;
}

}  // namespace plumb::ops
