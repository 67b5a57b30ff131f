#include "formats/tflite/write_options.h"

#include "core/error.h"
#include "formats/tflite/bias.h"
#include "formats/tflite/codes.h"

namespace plumb::formats {
namespace {

using AnyOptions = flatbuffers::Offset<void>;

// Options that the file spells differently from the graph, or that follow from the tensors.
struct EncodedFields {
  schema::PaddingMode padding;
  schema::Fused activation;
  schema::Type input_type;
  schema::Type output_type;
  schema::Type bias_type;  // float32 says nothing.
  std::int32_t depth_multiplier;
};

std::optional<schema::PaddingMode> encode_padding(const Padding& padding) {
  if (padding.mode == Padding::Mode::same) return schema::PaddingMode::same;
  const bool is_valid = padding.top == 0 && padding.bottom == 0 && padding.left == 0 &&
                        padding.right == 0 && padding.rounding == Padding::Rounding::floor;
  return is_valid ? std::optional(schema::PaddingMode::valid) : std::nullopt;
}

Result<EncodedFields> encode_fields(const Graph& graph, const Node& node) {
  const std::optional<schema::PaddingMode> padding = encode_padding(node.options.padding);
  const std::optional<schema::Fused> activation = encode_activation(node.options.activation);
  if (!padding || !activation) {
    return unsupported("a file cannot hold the padding or activation of this ", name_of(node.op));
  }
  const auto first_type = [&](const std::vector<TensorId>& ids) {
    return encode_type(ids.empty() || ids[0] == kAbsent ? DType::float32
                                                        : graph.tensors[ids[0]].type);
  };
  return EncodedFields{*padding,
                       *activation,
                       first_type(node.inputs),
                       first_type(node.outputs),
                       has_narrow_bias(graph, node) ? schema::Type::int32 : schema::Type::float32,
                       depth_multiplier(graph, node)};
}

// Of the operators that have a window or weights; null for the rest.
AnyOptions write_layer_options(flatbuffers::FlatBufferBuilder& builder, schema::Options tag,
                               const Options& options, const EncodedFields& fields) {
  const Size2D stride = options.stride;
  const Size2D dilation = options.dilation;
  switch (tag) {
    case schema::Options::conv:
      return schema::CreateConvOptions(builder, fields.padding, stride.width, stride.height,
                                       fields.activation, dilation.width, dilation.height,
                                       fields.bias_type)
          .Union();
    case schema::Options::depthwise:
      return schema::CreateDepthwiseOptions(builder, fields.padding, stride.width, stride.height,
                                            fields.depth_multiplier, fields.activation,
                                            dilation.width, dilation.height)
          .Union();
    case schema::Options::transpose_conv:
      return schema::CreateTransposeConvOptions(builder, fields.padding, stride.width,
                                                stride.height, fields.activation, fields.bias_type)
          .Union();
    case schema::Options::pool:
      return schema::CreatePoolOptions(builder, fields.padding, stride.width, stride.height,
                                       options.filter.width, options.filter.height,
                                       fields.activation)
          .Union();
    case schema::Options::dense:
      return schema::CreateDenseOptions(builder, fields.activation, 0, options.keep_dims,
                                        options.asymmetric_quantize_inputs, fields.bias_type)
          .Union();
    default:
      return {};
  }
}

AnyOptions write_table(flatbuffers::FlatBufferBuilder& builder, schema::Options tag,
                       const Options& options, const EncodedFields& fields) {
  using Tag = schema::Options;
  switch (tag) {
    case Tag::add:
    case Tag::sub:
      return schema::CreateAddOptions(builder, fields.activation, options.pot_scale_int16).Union();
    case Tag::div:
    case Tag::l2_normalization:
    case Tag::mul:
      return schema::CreateActivationOptions(builder, fields.activation).Union();
    case Tag::arg_max:
    case Tag::arg_min:
    case Tag::shape:
      return schema::CreateResultTypeOptions(builder, fields.output_type).Union();
    case Tag::bilinear:
      return schema::CreateBilinearOptions(builder, options.align_corners,
                                           options.half_pixel_centers)
          .Union();
    case Tag::nearest:
      return schema::CreateNearestOptions(builder, options.align_corners,
                                          options.half_pixel_centers)
          .Union();
    case Tag::cast:
      return schema::CreateCastOptions(builder, fields.input_type, fields.output_type).Union();
    case Tag::concatenation:
      return schema::CreateConcatenationOptions(builder, options.axis, fields.activation).Union();
    case Tag::depth_to_space:
    case Tag::space_to_depth:
      return schema::CreateBlockOptions(builder, options.block_size).Union();
    case Tag::gather:
      return schema::CreateGatherOptions(builder, options.axis, options.batch_dims).Union();
    case Tag::gelu:
      return schema::CreateGeluOptions(builder, options.approximate).Union();
    case Tag::instance_norm:
      return schema::CreateInstanceNormOptions(builder, options.epsilon, fields.activation).Union();
    case Tag::leaky_relu:
      return schema::CreateLeakyReluOptions(builder, options.alpha).Union();
    case Tag::mirror_pad:
      return schema::CreateMirrorPadOptions(builder, options.symmetric ? 1 : 0).Union();
    case Tag::pack:
    case Tag::unpack:
      return schema::CreatePackOptions(builder, options.count, options.axis).Union();
    case Tag::reduce:
      return schema::CreateReduceOptions(builder, options.keep_dims).Union();
    case Tag::reshape:
    case Tag::squeeze:
      return schema::CreateDimsOptionsDirect(builder, &options.dims).Union();
    case Tag::softmax:
      return schema::CreateSoftmaxOptions(builder, options.beta).Union();
    case Tag::split:
    case Tag::split_v:
      return schema::CreateSplitOptions(builder, options.count).Union();
    case Tag::strided_slice:
      return schema::CreateStridedSliceOptions(builder, options.begin_mask, options.end_mask,
                                               options.ellipsis_mask, options.new_axis_mask,
                                               options.shrink_axis_mask, options.end_is_offset)
          .Union();
    default:
      return write_layer_options(builder, tag, options, fields);
  }
}

}  // namespace

Result<flatbuffers::Offset<void>> write_options(flatbuffers::FlatBufferBuilder& builder,
                                                const Graph& graph, const Node& node) {
  PLUMB_TRY_VALUE(fields, encode_fields(graph, node));
  return write_table(builder, options_tag(node.op), node.options, fields);
}

std::int32_t depth_multiplier(const Graph& graph, const Node& node) {
  if (!layer_operands(node)) return 0;
  const auto channels = [&](std::size_t position) {
    return node.input(position) == kAbsent ? 0 : graph.tensors[node.inputs[position]].shape[3];
  };
  return channels(0) == 0 ? 0 : channels(LayerOperands::kFilter) / channels(0);
}

bool has_narrow_bias(const Graph& graph, const Node& node) {
  const std::optional<LayerOperands> operands = layer_operands(node);
  return operands && node.input(operands->bias) != kAbsent &&
         graph.tensors[node.inputs[operands->input]].type == DType::int16 &&
         graph.tensors[node.inputs[operands->bias]].type == DType::int32;
}

}  // namespace plumb::formats
