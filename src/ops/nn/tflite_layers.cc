#include "ops/nn/tflite_layers.h"

#include "core/dtype.h"

namespace plumb::ops {
namespace {

// What TFLite has no kernel for, or an empty string.
std::string find_missing_kernel(const NodeView& view, const WeightRoles& roles) {
  const DType data = view.data().type;
  const Tensor& filter = view.input(roles.filter);
  const bool is_dynamic_range = data == DType::float32 && is_8bit(filter.type);
  const DType usual_filter = data == DType::int16 ? DType::int8 : data;
  if (data == DType::float16 || (filter.type != usual_filter && !is_dynamic_range)) {
    return std::string(name_of(filter.type)) + " weights with " + name_of(data) + " activations";
  }
  if (data == DType::uint8 && filter.quant.per_channel()) return "per-channel uint8 weights";
  if (view.node().op != Op::depthwise_conv_2d) return {};

  if (is_dynamic_range && std::ssize(filter.quant.scales) != filter.shape[roles.channel_axis]) {
    return "dynamic-range weights with one scale for all channels";
  }
  const bool has_int32_bias =
      view.has_input(roles.bias) && view.input(roles.bias).type == DType::int32;
  return data == DType::int16 && has_int32_bias ? "an int32 bias with int16 activations" : "";
}

}  // namespace

std::string find_layer_obstacle(const NodeView& view) {
  const WeightRoles& roles = *view.definition().roles.weights;
  if (const std::string missing = find_missing_kernel(view, roles); !missing.empty()) {
    return "has " + missing + ", which TFLite cannot run";
  }
  const Tensor& filter = view.input(roles.filter);
  const bool tflite_applies_zero_point =
      filter.type != DType::int8 ||
      (view.node().op == Op::fully_connected && !filter.quant.per_channel());
  if (tflite_applies_zero_point || filter.quant.is_symmetric()) return {};
  return "has int8 weights with a zero point, which TFLite refuses or ignores";
}

}  // namespace plumb::ops
