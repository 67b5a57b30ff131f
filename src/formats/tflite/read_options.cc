#include "formats/tflite/read_options.h"

#include <string>

#include "formats/tflite/codes.h"
#include "formats/tflite/unknown_fields.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {
namespace {

// Takes whichever of the common fields the table has.
template <class Table>
void read_common_fields(const Table& table, Node& node) {
  Options& options = node.options;
  if constexpr (requires { table.activation(); }) {
    const std::optional<Activation> activation = decode_activation(table.activation());
    options.activation = activation.value_or(Activation::none());
    if (!activation) {
      const std::string name = schema::EnumNameFused(table.activation());
      node.unsupported =
          name.empty() ? "has an unknown fused activation" : "has the fused activation " + name;
    }
  }
  if constexpr (requires { table.padding(); }) {
    const bool same = table.padding() == schema::PaddingMode::same;
    if (!same && table.padding() != schema::PaddingMode::valid) {
      node.unsupported = "has an unknown kind of padding";
    }
    options.padding = same ? Padding::same() : Padding::valid();
    options.stride = {table.stride_height(), table.stride_width()};
  }
  if constexpr (requires { table.dilation_width(); }) {
    options.dilation = {table.dilation_height(), table.dilation_width()};
  }
  if constexpr (requires { table.align_corners(); }) {
    options.align_corners = table.align_corners();
    options.half_pixel_centers = table.half_pixel_centers();
  }
  if constexpr (requires { table.axis(); }) options.axis = table.axis();
  if constexpr (requires { table.count(); }) options.count = table.count();
  if constexpr (requires { table.keep_dims(); }) options.keep_dims = table.keep_dims();
}

// Most tables have no other fields.
void read_own_fields(const auto& /*table*/, Node& /*node*/) {}

void read_own_fields(const schema::PoolOptions& table, Node& node) {
  node.options.filter = {table.filter_height(), table.filter_width()};
}

void read_own_fields(const schema::DenseOptions& table, Node& node) {
  if (table.weights_format() != 0) node.unsupported = "has shuffled weights";
  if (length_of(table.quant_spec()) != 0) node.unsupported = "has a quant_spec";
  node.options.asymmetric_quantize_inputs = table.asymmetric_quantize_inputs();
}

void read_own_fields(const schema::StridedSliceOptions& table, Node& node) {
  node.options.begin_mask = table.begin_mask();
  node.options.end_mask = table.end_mask();
  node.options.ellipsis_mask = table.ellipsis_mask();
  node.options.new_axis_mask = table.new_axis_mask();
  node.options.shrink_axis_mask = table.shrink_axis_mask();
  node.options.end_is_offset = table.end_is_offset();
}

void read_own_fields(const schema::DimsOptions& table, Node& node) {
  const std::span<const std::int32_t> dims = values_of(table.dims());
  node.options.dims.assign(dims.begin(), dims.end());
}

void read_own_fields(const schema::MirrorPadOptions& table, Node& node) {
  node.options.symmetric = table.mode() == 1;
  if (table.mode() != 0 && table.mode() != 1) node.unsupported = "has an unknown mode";
}

void read_own_fields(const schema::AddOptions& table, Node& node) {
  node.options.pot_scale_int16 = table.pot_scale_int16();
}

void read_own_fields(const schema::BlockOptions& table, Node& node) {
  node.options.block_size = table.block_size();
}

void read_own_fields(const schema::GatherOptions& table, Node& node) {
  node.options.batch_dims = table.batch_dims();
}

void read_own_fields(const schema::GeluOptions& table, Node& node) {
  node.options.approximate = table.approximate();
}

void read_own_fields(const schema::InstanceNormOptions& table, Node& node) {
  node.options.epsilon = table.epsilon();
}

void read_own_fields(const schema::LeakyReluOptions& table, Node& node) {
  node.options.alpha = table.alpha();
}

void read_own_fields(const schema::SoftmaxOptions& table, Node& node) {
  node.options.beta = table.beta();
}

// At most one of the tables is not null.
void read_present_table(Node& node, const auto*... tables) {
  const auto read = [&](const auto* table) {
    if (table == nullptr) return;
    read_common_fields(*table, node);
    read_own_fields(*table, node);
    if (const auto slot = unknown_slot(*table)) {
      node.unsupported = "has an option that Plumb does not know, in slot " + std::to_string(*slot);
    }
  };
  (read(tables), ...);
}

}  // namespace

void read_options(const schema::Operator& stored, Node& node) {
  const schema::Options tag = options_tag(node.op);
  if (tag == schema::Options::NONE) return;
  if (stored.options_type() != tag || stored.options() == nullptr) {
    // TFLite then takes every option as zero, whatever its default.
    node.options.stride = node.options.dilation = node.options.filter = {0, 0};
    node.options.pot_scale_int16 = false;
    return;
  }
  // CAST, SHAPE, ARG_MAX and ARG_MIN only repeat their output's type.
  read_present_table(
      node, stored.options_as_add(), stored.options_as_bilinear(),
      stored.options_as_concatenation(), stored.options_as_conv(), stored.options_as_dense(),
      stored.options_as_depth_to_space(), stored.options_as_depthwise(), stored.options_as_div(),
      stored.options_as_gather(), stored.options_as_gelu(), stored.options_as_instance_norm(),
      stored.options_as_l2_normalization(), stored.options_as_leaky_relu(),
      stored.options_as_mirror_pad(), stored.options_as_mul(), stored.options_as_nearest(),
      stored.options_as_pack(), stored.options_as_pool(), stored.options_as_reduce(),
      stored.options_as_reshape(), stored.options_as_softmax(), stored.options_as_space_to_depth(),
      stored.options_as_split(), stored.options_as_split_v(), stored.options_as_squeeze(),
      stored.options_as_strided_slice(), stored.options_as_sub(),
      stored.options_as_transpose_conv(), stored.options_as_unpack());
}

bool declares_narrow_bias(const schema::Operator& stored) {
  const auto declares = [](const auto* table) {
    return table != nullptr && table->bias_type() == schema::Type::int32;
  };
  return declares(stored.options_as_conv()) || declares(stored.options_as_dense()) ||
         declares(stored.options_as_transpose_conv());
}

}  // namespace plumb::formats
