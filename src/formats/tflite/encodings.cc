#include "formats/tflite/encodings.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"
#include "core/half.h"
#include "formats/tflite/codes.h"

namespace plumb::formats {
namespace {

// One of GGML's blocks is a float16 scale, and then this many values.
constexpr std::int32_t kGgmlBlockSize = 32;

bool is_ggml(const Tensor& tensor) {
  return tensor.encoding == Encoding::ggml_q4_0 || tensor.encoding == Encoding::ggml_q8_0;
}

std::int64_t ggml_block_bytes(const Tensor& tensor) {
  return std::int64_t{sizeof(Half)} + kGgmlBlockSize / (tensor.is_4bit() ? 2 : 1);
}

std::int64_t encoded_bytes(const Tensor& tensor) {
  const std::int64_t elements = tensor.shape.elements();
  return is_ggml(tensor) ? elements / kGgmlBlockSize * ggml_block_bytes(tensor)
                         : divide_up(elements, 2);
}

// Where an encoding keeps one value: in `byte`, from bit `shift` on.
struct Place {
  std::int64_t byte;
  int shift;
};

Place place_of(const Tensor& tensor, std::int64_t index) {
  if (!is_ggml(tensor)) return {index / 2, static_cast<int>(index % 2 * 4)};
  const std::int64_t first = index / kGgmlBlockSize * ggml_block_bytes(tensor) + sizeof(Half);
  const int position = static_cast<int>(index % kGgmlBlockSize);
  if (!tensor.is_4bit()) return {first + position, 0};
  // The first half of a block is in the low bits of its bytes.
  return {first + position % (kGgmlBlockSize / 2), position / (kGgmlBlockSize / 2) * 4};
}

std::vector<std::byte> widen(std::span<const std::byte> stored, const Tensor& tensor) {
  // GGML adds 8 to a 4-bit value, which is its two's complement with the top bit flipped.
  const int lowest = tensor.is_4bit() && tensor.type == DType::int8 ? -8 : 0;
  const int flip = is_ggml(tensor) ? 0 : -lowest;
  const int mask = tensor.is_4bit() ? 0xf : 0xff;
  std::vector<std::byte> values(tensor.bytes());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const Place place = place_of(tensor, i);
    const int bits = std::to_integer<int>(stored[place.byte]) >> place.shift & mask;
    values[i] = static_cast<std::byte>((bits ^ flip) + lowest);
  }
  return values;
}

Status check_block_size(const Tensor& tensor, std::int32_t block_size) {
  const int rank = tensor.shape.rank();
  if (block_size > 0 && rank > 0 && tensor.shape[rank - 1] % block_size == 0) return {};
  return invalid("its blocks of ", block_size, " do not divide the last axis of ", tensor.shape);
}

template <class T, class From>
Tensor constant_of(DType type, const std::vector<From>& values) {
  std::vector<std::byte> bytes(values.size() * sizeof(T));
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) store(bytes.data(), i, T(values[i]));
  return {.type = type, .data = share(std::move(bytes))};
}

}  // namespace

std::optional<EncodedType> decode_tensor_type(schema::Type type) {
  switch (type) {
    case schema::Type::int4:
      return EncodedType{DType::int8, Encoding::nibbles};
    case schema::Type::uint4:
    case schema::Type::circle_uint4:
      return EncodedType{DType::uint8, Encoding::nibbles};
    case schema::Type::ggml_q4_0:
      return EncodedType{DType::int8, Encoding::ggml_q4_0};
    case schema::Type::ggml_q8_0:
      return EncodedType{DType::int8, Encoding::ggml_q8_0};
    default:
      const std::optional<DType> plain = decode_type(type);
      return plain ? std::optional(EncodedType{*plain}) : std::nullopt;
  }
}

schema::Type encode_tensor_type(const Tensor& tensor, bool for_circle) {
  if (tensor.encoding == Encoding::plain) return encode_type(tensor.type);
  if (is_ggml(tensor)) return tensor.is_4bit() ? schema::Type::ggml_q4_0 : schema::Type::ggml_q8_0;
  if (tensor.type == DType::int8) return schema::Type::int4;
  return for_circle ? schema::Type::circle_uint4 : schema::Type::uint4;
}

ConstantDecoder::ConstantDecoder(std::size_t file_bytes) {
  // Values double in size. Each tensor that shares them has its own scales, of which this allows
  // for dozens.
  constexpr std::int64_t kMaxGrowth = 32;
  constexpr std::int64_t kSpareBytes = 64 << 20;
  bytes_left_ = kSpareBytes + kMaxGrowth * static_cast<std::int64_t>(file_bytes);
}

Status ConstantDecoder::spend(std::int64_t bytes) {
  bytes_left_ -= bytes;
  if (bytes_left_ >= 0) return {};
  return unsupported("so many tensors share their weights or scales that they cannot be decoded");
}

Status ConstantDecoder::decode(std::span<const std::byte> stored, Tensor& tensor) {
  if (is_ggml(tensor)) PLUMB_TRY(check_block_size(tensor, kGgmlBlockSize));
  const schema::Type type = encode_tensor_type(tensor, false);
  if (std::ssize(stored) != encoded_bytes(tensor)) {
    return invalid("it has ", stored.size(), " bytes of data, but ", type_name(type), " of shape ",
                   tensor.shape, " needs ", encoded_bytes(tensor));
  }
  SharedBytes& value = values_[{stored.data(), tensor.bytes(), type}];
  if (value.owner == nullptr) {
    PLUMB_TRY(spend(tensor.shape.elements()));
    value = share(widen(stored, tensor));
  }
  tensor.data = value;
  if (!is_ggml(tensor)) return {};

  const std::int64_t blocks = tensor.shape.elements() / kGgmlBlockSize;
  PLUMB_TRY(spend(blocks * std::int64_t{sizeof(float) + sizeof(std::int32_t)}));
  tensor.quant = {.zero_points = std::vector<std::int32_t>(blocks), .block_size = kGgmlBlockSize};
  for (std::int64_t block = 0; block < blocks; ++block) {
    const auto scale = load<Half>(&stored[block * ggml_block_bytes(tensor)]);
    tensor.quant.scales.push_back(static_cast<float>(scale));
  }
  return {};
}

Status ConstantDecoder::set_blocks(std::int32_t block_size, const Tensor& scales,
                                   const Tensor& zero_points, Tensor& tensor) {
  PLUMB_TRY(check_block_size(tensor, block_size));
  const std::int64_t blocks = tensor.shape.elements() / block_size;
  const auto fits = [&](const Tensor& list) {
    return list.is_constant() && list.shape.elements() == blocks;
  };
  if (!fits(scales) || (scales.type != DType::float16 && scales.type != DType::float32)) {
    return invalid("its ", blocks, " blocks need as many constant scales of float16 or float32");
  }
  if (zero_points.is_constant() && (!fits(zero_points) || zero_points.type != DType::int32)) {
    return invalid("its ", blocks, " blocks need as many zero points of int32, or none");
  }
  PLUMB_TRY(spend(blocks * std::int64_t{sizeof(float) + sizeof(std::int32_t)}));
  tensor.quant = {.block_size = block_size};
  for (std::int64_t block = 0; block < blocks; ++block) {
    const std::byte* const bytes = scales.data.bytes.data();
    tensor.quant.scales.push_back(scales.type == DType::float16
                                      ? static_cast<float>(load<Half>(bytes, block))
                                      : load<float>(bytes, block));
    tensor.quant.zero_points.push_back(
        zero_points.is_constant() ? load<std::int32_t>(zero_points.data.bytes.data(), block) : 0);
  }
  return {};
}

SharedBytes encoded_value(const Tensor& constant) {
  if (constant.encoding == Encoding::plain || !constant.is_constant()) return constant.data;
  const int offset = constant.encoding == Encoding::ggml_q4_0 ? 8 : 0;
  const int mask = constant.is_4bit() ? 0xf : 0xff;
  std::vector<std::byte> stored(encoded_bytes(constant));
  for (std::int64_t i = 0; i < std::ssize(constant.data.bytes); ++i) {
    const Place place = place_of(constant, i);
    const int bits = (std::to_integer<int>(constant.data.bytes[i]) + offset) & mask;
    stored[place.byte] |= static_cast<std::byte>(bits << place.shift);
  }
  if (is_ggml(constant)) {
    for (std::int64_t block = 0; block < std::ssize(constant.quant.scales); ++block) {
      store(&stored[block * ggml_block_bytes(constant)], 0, Half(constant.quant.scales[block]));
    }
  }
  return share(std::move(stored));
}

std::vector<Tensor> block_tensors(const Tensor& tensor) {
  const TensorQuantization& quant = tensor.quant;
  if (quant.block_size == 0 || is_ggml(tensor)) return {};
  const bool are_halves = std::ranges::all_of(
      quant.scales, [](float scale) { return static_cast<float>(Half(scale)) == scale; });
  std::vector<Tensor> lists = {are_halves ? constant_of<Half>(DType::float16, quant.scales)
                                          : constant_of<float>(DType::float32, quant.scales)};
  lists.back().name = tensor.name + "/scales";
  if (!quant.is_symmetric()) {
    lists.push_back(constant_of<std::int32_t>(DType::int32, quant.zero_points));
    lists.back().name = tensor.name + "/zero_points";
  }
  for (Tensor& list : lists) {
    list.shape = tensor.shape;
    list.shape[list.shape.rank() - 1] /= quant.block_size;
  }
  return lists;
}

}  // namespace plumb::formats
