#include "ops/framework/bias_scale.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/dtype.h"

namespace plumb::ops {
namespace {

// The value for an output channel, from a list with one for each or one for all.
template <class T>
double for_channel(const std::vector<T>& values, std::ptrdiff_t channel) {
  return values[values.size() > 1 ? channel : 0];
}

bool has_scale_of_sums(const Tensor& bias, const TensorQuantization& sums) {
  // Both are float32 roundings of one product.
  constexpr double kRelativeTolerance = 1e-6;
  const std::int64_t channels = bias.shape.elements();
  for (std::ptrdiff_t channel = 0; channel < channels; ++channel) {
    const double wanted = for_channel(sums.scales, channel);
    const double gap = std::abs(for_channel(bias.quant.scales, channel) - wanted);
    if (for_channel(bias.quant.zero_points, channel) != 0 ||
        !(gap <= kRelativeTolerance * wanted)) {
      return false;
    }
  }
  return true;
}

// T is the type of the bias.
template <class T>
Result<std::optional<Tensor>> rescale_bias(const Tensor& bias, const TensorQuantization& sums,
                                           double output_scale) {
  std::vector<double> converted(bias.shape.elements());
  bool matters = false;
  for (std::ptrdiff_t channel = 0; channel < std::ssize(converted); ++channel) {
    const auto stored = static_cast<double>(load<T>(bias.data.bytes.data(), channel));
    const double real = (stored - for_channel(bias.quant.zero_points, channel)) *
                        for_channel(bias.quant.scales, channel);
    const double sum_scale = for_channel(sums.scales, channel);
    matters |= !(std::abs(real - stored * sum_scale) < output_scale / 2);
    converted[channel] = std::round(real / sum_scale);
  }
  if (!matters) return std::optional<Tensor>();

  std::vector<std::byte> bytes(bias.bytes());
  for (std::ptrdiff_t channel = 0; channel < std::ssize(converted); ++channel) {
    if (!(std::abs(converted[channel]) < std::ldexp(1, std::numeric_limits<T>::digits))) {
      return unsupported("its bias does not fit ", bias.type,
                         " at the scale of its input times that of its filter");
    }
    store(bytes.data(), channel, static_cast<T>(converted[channel]));
  }
  const Shape shape = {static_cast<std::int32_t>(converted.size())};
  return std::optional(
      Tensor{bias.name + "/rescaled", bias.type, shape, sums, share(std::move(bytes))});
}

}  // namespace

TensorQuantization quantization_of_sums(const Tensor& data, const Tensor& filter) {
  TensorQuantization sums = {filter.quant.scales};
  for (float& scale : sums.scales) scale *= data.quant.scale();
  sums.zero_points.resize(sums.scales.size());
  return sums;
}

Result<std::optional<Tensor>> bias_in_scale(const Tensor& bias, const TensorQuantization& sums,
                                            double output_scale) {
  if (bias.quant.per_channel() && std::ssize(bias.quant.scales) != bias.shape.elements()) {
    return invalid("its bias has ", bias.quant.scales.size(), " scales for ", bias.shape.elements(),
                   " values");
  }
  if (!bias.quant.states_scale() || has_scale_of_sums(bias, sums)) return std::optional<Tensor>();
  if (!bias.is_constant()) {
    return unsupported(
        "its bias is not constant, and so must have a zero point of 0 and the scale "
        "of its input times that of its filter");
  }
  return bias.type == DType::int32 ? rescale_bias<std::int32_t>(bias, sums, output_scale)
                                   : rescale_bias<std::int64_t>(bias, sums, output_scale);
}

Result<std::optional<Tensor>> bias_in_scale_of_sums(const NodeView& view) {
  const std::optional<WeightRoles>& roles = view.definition().roles.weights;
  if (!roles || !view.has_input(roles->bias) || !is_quantized(view.data().type)) {
    return std::optional<Tensor>();
  }
  return bias_in_scale(view.input(roles->bias),
                       quantization_of_sums(view.data(), view.input(roles->filter)),
                       view.output().quant.scale());
}

}  // namespace plumb::ops
