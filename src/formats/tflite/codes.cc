#include "formats/tflite/codes.h"

#include <algorithm>
#include <utility>

namespace plumb::formats {
namespace {

constexpr std::pair<DType, schema::Type> kTypeCodes[] = {
    {DType::float32, schema::Type::float32}, {DType::float16, schema::Type::float16},
    {DType::int8, schema::Type::int8},       {DType::uint8, schema::Type::uint8},
    {DType::int16, schema::Type::int16},     {DType::int32, schema::Type::int32},
    {DType::int64, schema::Type::int64},     {DType::boolean, schema::Type::boolean},
};

constexpr std::pair<Activation, schema::Fused> kActivationCodes[] = {
    {Activation::none(), schema::Fused::NONE},
    {Activation::relu(), schema::Fused::RELU},
    {Activation::relu_n1_to_1(), schema::Fused::RELU_N1_TO_1},
    {Activation::relu6(), schema::Fused::RELU6},
};

constexpr std::pair<Op, schema::Options> kOptionsTags[] = {
    {Op::add, schema::Options::add},
    {Op::arg_max, schema::Options::arg_max},
    {Op::arg_min, schema::Options::arg_min},
    {Op::average_pool_2d, schema::Options::pool},
    {Op::cast, schema::Options::cast},
    {Op::concatenation, schema::Options::concatenation},
    {Op::conv_2d, schema::Options::conv},
    {Op::depth_to_space, schema::Options::depth_to_space},
    {Op::depthwise_conv_2d, schema::Options::depthwise},
    {Op::div, schema::Options::div},
    {Op::fully_connected, schema::Options::dense},
    {Op::gather, schema::Options::gather},
    {Op::gelu, schema::Options::gelu},
    {Op::instance_norm, schema::Options::instance_norm},
    {Op::l2_normalization, schema::Options::l2_normalization},
    {Op::leaky_relu, schema::Options::leaky_relu},
    {Op::max_pool_2d, schema::Options::pool},
    {Op::mean, schema::Options::reduce},
    {Op::mirror_pad, schema::Options::mirror_pad},
    {Op::mul, schema::Options::mul},
    {Op::pack, schema::Options::pack},
    {Op::reduce_max, schema::Options::reduce},
    {Op::reduce_min, schema::Options::reduce},
    {Op::reduce_prod, schema::Options::reduce},
    {Op::reshape, schema::Options::reshape},
    {Op::resize_bilinear, schema::Options::bilinear},
    {Op::resize_nearest_neighbor, schema::Options::nearest},
    {Op::shape, schema::Options::shape},
    {Op::softmax, schema::Options::softmax},
    {Op::space_to_depth, schema::Options::space_to_depth},
    {Op::split, schema::Options::split},
    {Op::split_v, schema::Options::split_v},
    {Op::squeeze, schema::Options::squeeze},
    {Op::strided_slice, schema::Options::strided_slice},
    {Op::sub, schema::Options::sub},
    {Op::sum, schema::Options::reduce},
    {Op::transpose_conv, schema::Options::transpose_conv},
    {Op::unpack, schema::Options::unpack},
};

template <class Ours, class Code, std::size_t kRows>
std::optional<Code> code_for(const std::pair<Ours, Code> (&table)[kRows], const Ours& ours) {
  for (const auto& row : table) {
    if (row.first == ours) return row.second;
  }
  return std::nullopt;
}

template <class Ours, class Code, std::size_t kRows>
std::optional<Ours> meaning_of(const std::pair<Ours, Code> (&table)[kRows], Code code) {
  for (const auto& row : table) {
    if (row.second == code) return row.first;
  }
  return std::nullopt;
}

}  // namespace

std::optional<DType> decode_type(schema::Type type) { return meaning_of(kTypeCodes, type); }
schema::Type encode_type(DType type) { return *code_for(kTypeCodes, type); }

std::optional<Activation> decode_activation(schema::Fused fused) {
  return meaning_of(kActivationCodes, fused);
}

std::optional<schema::Fused> encode_activation(const Activation& activation) {
  return code_for(kActivationCodes, activation);
}

schema::Builtin builtin_of(const schema::OperatorCode& code, Format format) {
  const auto narrow = static_cast<schema::Builtin>(code.narrow_code());
  // Circle's own operators are negative, and would lose to an absent wide field.
  if (format == Format::circle && code.narrow_code() < 0) return narrow;
  return std::max(narrow, code.code());
}

bool is_custom(Op op) {
  return op == Op::convolution_2d_transpose_bias || op == Op::detection_post_process;
}

Op decode_op(schema::Builtin builtin, std::string_view custom_name) {
  const bool custom = builtin == schema::Builtin::CUSTOM;
  const std::string_view name = custom ? custom_name : schema::EnumNameBuiltin(builtin);
  for (int index = 0; index < static_cast<int>(Op::foreign); ++index) {
    const auto op = static_cast<Op>(index);
    if (is_custom(op) == custom && name == name_of(op)) return op;
  }
  return Op::foreign;
}

schema::Builtin encode_op(Op op) {
  for (const schema::Builtin builtin : schema::EnumValuesBuiltin()) {
    if (std::string_view(name_of(op)) == schema::EnumNameBuiltin(builtin)) return builtin;
  }
  return schema::Builtin::CUSTOM;
}

schema::Options options_tag(Op op) {
  return code_for(kOptionsTags, op).value_or(schema::Options::NONE);
}

}  // namespace plumb::formats
