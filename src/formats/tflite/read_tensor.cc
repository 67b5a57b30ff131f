#include "formats/tflite/read_tensor.h"

#include <string>
#include <utility>

#include "core/bytes.h"
#include "core/dtype.h"
#include "core/error.h"
#include "formats/tflite/codes.h"
#include "formats/tflite/encodings.h"
#include "formats/tflite/sparse_tensor.h"
#include "formats/tflite/unknown_fields.h"

namespace plumb::formats {
namespace {

// Empty if Plumb has tensors of this kind.
std::string why_unusable(const schema::Tensor& stored, Format format) {
  const std::optional<EncodedType> type = decode_tensor_type(stored.type());
  const std::span<const std::int32_t> dims = values_of(stored.shape());
  if (!type) return "has type " + type_name(stored.type());
  if (stored.sparsity() != nullptr && type->encoding != Encoding::plain)
    return "is sparse, and has 4 bits";
  if (format == Format::circle && stored.circle_compression() != 0) return "is compressed";
  if (const schema::Quantization* quant = stored.quantization()) {
    const schema::Blocks* const blocks =
        format == Format::tflite ? quant->scheme_as_blocks() : nullptr;
    if (quant->scheme_type() != schema::Scheme::NONE &&
        (blocks == nullptr || unknown_slot(*blocks))) {
      return "has a kind of quantization that Plumb does not know";
    }
    if (const auto slot = unknown_slot(*quant)) {
      return "has a quantization field that Plumb does not know, in slot " + std::to_string(*slot);
    }
  }
  if (dims.size() > Shape::kMaxRank) {
    return "has rank " + std::to_string(dims.size()) + "; the limit is " +
           std::to_string(Shape::kMaxRank);
  }
  return {};
}

Result<Shape> read_shape(const schema::Tensor& stored) {
  Shape shape;
  for (const std::int32_t dim : values_of(stored.shape())) {
    if (dim < -1) return invalid("it has a dimension of ", dim);
    // Most converters store an open dimension as 1, but some as -1.
    shape.push_back(dim == -1 ? 1 : dim);
  }
  return shape;
}

// Files give one for each scale, one for all, or none.
Result<std::vector<std::int32_t>> read_zero_points(const schema::Quantization& stored) {
  std::vector<std::int32_t> zero_points(length_of(stored.scales()));
  const std::uint32_t given = length_of(stored.zero_points());
  if (given == 0) return zero_points;
  if (given != 1 && given != zero_points.size()) {
    return invalid("it has ", zero_points.size(), " scales, but ", given, " zero points");
  }
  const auto* values = reinterpret_cast<const std::byte*>(stored.zero_points()->Data());
  for (std::uint32_t i = 0; i < zero_points.size(); ++i) {
    const auto value = load<std::int64_t>(values, i % given);
    if (!std::in_range<std::int32_t>(value)) return invalid("it has the zero point ", value);
    zero_points[i] = static_cast<std::int32_t>(value);
  }
  return zero_points;
}

Result<TensorQuantization> read_quantization(const schema::Quantization* stored,
                                             const Tensor& tensor) {
  TensorQuantization quant;
  if (stored == nullptr || length_of(stored->scales()) == 0 || is_float(scalar_type(tensor.type)))
    return quant;
  quant.scales.assign(stored->scales()->begin(), stored->scales()->end());
  PLUMB_TRY_VALUE(zero_points, read_zero_points(*stored));
  quant.zero_points = std::move(zero_points);
  if (!quant.per_channel()) return quant;

  // Some converters gave a depthwise bias its filter's axis.
  quant.axis = tensor.shape.rank() == 1 ? 0 : stored->axis();
  if (quant.axis < 0 || quant.axis >= tensor.shape.rank() ||
      tensor.shape[quant.axis] != std::ssize(quant.scales)) {
    return invalid("it has ", quant.scales.size(), " scales along axis ", quant.axis, " of shape ",
                   tensor.shape);
  }
  return quant;
}

// All but the quantization of blocks, for which other tensors must be read.
Result<Tensor> read_own_fields(const VerifiedFile& file, const schema::Tensor& stored) {
  Tensor tensor = {.name = std::string(string_of(stored.name()))};
  if (stored.type() == schema::Type::resource) {
    tensor.type = DType::int32;
    tensor.is_handle = true;
    return tensor;
  }
  tensor.unsupported = why_unusable(stored, file.format());
  if (!tensor.unsupported.empty()) return tensor;

  const EncodedType type = *decode_tensor_type(stored.type());
  tensor.type = type.type;
  tensor.encoding = type.encoding;
  PLUMB_TRY_VALUE(shape, read_shape(stored));
  tensor.shape = shape;
  if (!fits_size_limit(tensor)) {
    return Tensor{
        .name = std::move(tensor.name),
        .unsupported = "is larger than the limit of " + std::to_string(kMaxBytes) + " bytes"};
  }
  for (const auto dims : {values_of(stored.shape()), values_of(stored.shape_signature())}) {
    tensor.has_open_first_axis |= !dims.empty() && dims[0] == -1;
  }
  PLUMB_TRY_VALUE(quant, read_quantization(stored.quantization(), tensor));
  tensor.quant = std::move(quant);

  // No runtime takes a variable tensor's first value from its buffer.
  tensor.is_variable = stored.is_variable();
  if (tensor.is_variable) return tensor;

  PLUMB_TRY_VALUE(data, file.buffer(stored.buffer()));
  if (const schema::Sparsity* sparsity = stored.sparsity()) {
    PLUMB_TRY_VALUE(dense, densify(*sparsity, tensor, data));
    tensor.data = std::move(dense);
    return tensor;
  }
  if (data.empty()) return tensor;
  if (tensor.encoding != Encoding::plain) {
    PLUMB_TRY(file.decoder().decode(data, tensor));
    return tensor;
  }
  if (data.size() != tensor.bytes()) {
    return invalid("it has ", data.size(), " bytes of data, but ", tensor.type, " of shape ", shape,
                   " needs ", tensor.bytes());
  }
  tensor.data = {file.bytes().owner, data};
  return tensor;
}

Result<Tensor> read_block_list(const VerifiedFile& file, const schema::Subgraph& subgraph,
                               std::int32_t index) {
  if (index == kAbsent) return Tensor();
  const auto* const tensors = subgraph.tensors();
  if (index < 0 || std::cmp_greater_equal(index, length_of(tensors))) {
    return invalid("its blocks are quantized by tensor ", index, ", which does not exist");
  }
  // It is read for each use, which the limit on sparse tensors would not count.
  if (tensors->Get(index)->sparsity() != nullptr)
    return unsupported("its blocks are quantized by a sparse tensor");
  PLUMB_TRY_VALUE(list, read_own_fields(file, *tensors->Get(index)));
  if (!list.is_constant())
    return invalid("its blocks are quantized by tensor ", index, ", which has no value");
  return std::move(list);
}

}  // namespace

Result<Tensor> read_tensor(const VerifiedFile& file, const schema::Subgraph& subgraph,
                           const schema::Tensor& stored) {
  PLUMB_TRY_VALUE(tensor, read_own_fields(file, stored));
  const schema::Quantization* const quant = stored.quantization();
  const schema::Blocks* const blocks = quant == nullptr ? nullptr : quant->scheme_as_blocks();
  if (blocks == nullptr || !tensor.unsupported.empty()) return std::move(tensor);
  if (!is_8bit(tensor.type) || !tensor.is_constant()) {
    return Tensor{.name = std::move(tensor.name),
                  .unsupported = "is quantized in blocks, but is no constant of 4 or 8 bits"};
  }
  PLUMB_TRY_VALUE(scales, read_block_list(file, subgraph, blocks->scales()));
  PLUMB_TRY_VALUE(zero_points, read_block_list(file, subgraph, blocks->zero_points()));
  PLUMB_TRY(file.decoder().set_blocks(blocks->size(), scales, zero_points, tensor));
  return std::move(tensor);
}

}  // namespace plumb::formats
