// TRANSPOSE_CONV and Convolution2DTransposeBias, as ordinary convolutions.
//
// Before its pad is cropped, output q * stride + r along an axis is the sum over t of
// input[q - t] * filter[r + t * stride]. So each phase r is a convolution of stride 1. Phases with
// as many taps run as one, side by side in the channels, and copies then interleave them.
#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/framework/definition_lists.h"
#include "ops/framework/registry.h"
#include "ops/movement/movement.h"
#include "ops/movement/region.h"
#include "ops/nn/convolution.h"
#include "ops/nn/tflite_layers.h"

namespace plumb::ops {
namespace {

const TransposeConvOptions& options_of(const NodeView& view) {
  return view.options<TransposeConvOptions>();
}

std::size_t bias_position(const NodeView& view) { return view.definition().roles.weights->bias; }

// A graph of one CONV_2D of stride 1 on the node's input, so that its rules apply unchanged.
Graph plain_convolution(const NodeView& view, Tensor filter, Tensor bias, const Padding& padding) {
  Graph graph;
  Node node;
  node.op = Op::conv_2d;
  node.inputs = {graph.add(view.data()), graph.add(std::move(filter))};
  if (view.has_input(bias_position(view))) node.inputs.push_back(graph.add(std::move(bias)));
  node.outputs = {graph.add(view.output())};
  node.options = ConvOptions{.padding = padding, .bias_type = options_of(view).bias_type};
  node.activation = view.node().activation;
  graph.nodes.push_back(std::move(node));
  return graph;
}

Tensor bias_of(const NodeView& view) {
  return view.has_input(bias_position(view)) ? view.input(bias_position(view)) : Tensor();
}

bool is_same_padded(const NodeView& view) {
  return options_of(view).padding.mode == Padding::Mode::same;
}

// What the convolution that leads back from an output of `size` would make of it.
std::int64_t strided_size(const NodeView& view, int axis, std::int64_t size, std::int64_t stride) {
  return (size + stride - (is_same_padded(view) ? 1 : view.input(1).shape[axis])) / stride;
}

// Convolution2DTransposeBias keeps a declared size that suits its input, and else has MediaPipe's.
Result<std::vector<std::int64_t>> requested_output(const NodeView& view) {
  if (const std::optional<std::size_t> position = view.definition().roles.output_shape) {
    return counted_integers(view, *position, "output shape", 4);
  }
  const Shape& filter = view.input(1).shape;
  const auto side = [&](int axis, std::int64_t stride) {
    const std::int32_t input = view.input().shape[axis];
    const Shape& declared = view.output().shape;
    if (declared.rank() == 4 && strided_size(view, axis, declared[axis], stride) == input) {
      return std::int64_t{declared[axis]};
    }
    const std::int64_t pad = std::max<std::int64_t>(filter[axis] - (input - 1) % stride - 1, 0);
    return stride * (input - 1) + filter[axis] - (is_same_padded(view) ? pad : 0);
  };
  const Size2D stride = options_of(view).stride;
  return std::vector<std::int64_t>{0, side(1, stride.height), side(2, stride.width), filter[0]};
}

Status infer_transpose_conv(Inference& inference) {
  const Tensor& input = inference.data();
  const Tensor filter = inference.input(1);
  const Tensor bias = bias_of(inference);
  Graph plain = plain_convolution(inference, filter, bias, Padding::same());
  PLUMB_TRY(infer_node(plain, plain.nodes[0]));
  if (!filter.is_constant() ||
      (inference.has_input(bias_position(inference)) && !bias.is_constant())) {
    return unsupported("its filter or bias is not constant");
  }
  if (const Size2D stride = options_of(inference).stride;
      std::min(stride.height, stride.width) < 1) {
    return invalid("its stride is ", stride.height, "x", stride.width);
  }
  PLUMB_TRY_VALUE(dims, requested_output(inference));
  if (filter.shape[3] != input.shape[3] || filter.shape[0] != dims[3]) {
    return invalid("its filter of shape ", filter.shape, " does not make ", dims[3],
                   " channels from ", input.shape[3]);
  }
  dims[0] = input.shape[0];
  if (input.bytes() == 0 && std::ranges::count(dims, 0) == 0) {
    return invalid("its input of shape ", input.shape, " has no pixels, but its output has");
  }
  return set_checked_shape(inference, dims);
}

// Along one axis, some neighbouring phases and the convolution that computes them.
struct Phases {
  std::int32_t first = 0;
  std::int32_t count = 0;
  std::int32_t taps = 1;
  std::int32_t pad_before = 0;
  std::int32_t pad_after = 0;
  BlockedAxis place = {};  // Of the convolution's results in the output.

  // The place in the whole filter of a tap of a phase. It may lie past the end.
  [[nodiscard]] std::int64_t filter_index(std::int32_t phase, std::int32_t tap) const {
    return first + phase + (taps - 1 - tap) * place.size;
  }
};

// One group if `merged`, in which the shorter phases get taps of zero; else at most two.
std::vector<Phases> group_phases(const NodeView& view, int axis, std::int64_t stride, bool merged) {
  const std::int64_t input = view.data().shape[axis];
  const std::int64_t filter = view.input(1).shape[axis];
  const std::int64_t output = view.output().shape[axis];
  const std::int64_t back = strided_size(view, axis, output, stride);
  const std::int64_t crop = std::max<std::int64_t>((back - 1) * stride + filter - output, 0) / 2;

  const std::int64_t used = std::min(stride, crop + output);
  const std::int64_t longer = merged ? used : std::min(filter % stride, used);
  std::vector<Phases> groups;
  for (const auto& [first, end] :
       {std::pair<std::int64_t, std::int64_t>(0, longer), {longer, used}}) {
    if (first == end) continue;
    const std::int64_t taps = divide_up(std::max<std::int64_t>(filter - first, 1), stride);
    const std::int64_t skipped = std::min((crop + stride - end) / stride, taps - 1);
    const std::int64_t blocks = divide_up(crop + output - first, stride);
    const auto narrow = [](std::int64_t value) { return range_of(DType::int32).clamp(value); };
    groups.push_back({narrow(first),
                      narrow(end - first),
                      narrow(taps),
                      narrow(taps - 1 - skipped),
                      narrow(std::max({blocks, skipped + 1, input}) - input),
                      {skipped * stride + first - crop, stride}});
  }
  return groups;
}

template <class T>
std::vector<T> repeated(std::span<const T> values, std::int32_t times) {
  std::vector<T> result;
  for (std::int32_t i = 0; i < times; ++i) {
    result.insert(result.end(), values.begin(), values.end());
  }
  return result;
}

// Its output channels are {row phase, column phase, channel}.
Tensor phase_filter(const Tensor& whole, const Phases& y, const Phases& x, bool has_zero_points) {
  const Shape& shape = whole.shape;
  Tensor filter = whole;
  filter.shape = {y.count * x.count * shape[0], y.taps, x.taps, shape[3]};
  if (whole.quant.per_channel()) {
    filter.quant.scales = repeated<float>(whole.quant.scales, y.count * x.count);
    filter.quant.zero_points = repeated<std::int32_t>(whole.quant.zero_points, y.count * x.count);
  }
  const std::size_t run = shape[3] * size_of(whole.type);
  std::vector<std::byte> weights(filter.bytes());
  std::byte* to = weights.data();
  for (std::int32_t out = 0; out < filter.shape[0]; ++out) {
    const std::int32_t phase = out / shape[0];
    const std::int32_t channel = out % shape[0];
    const std::int32_t zero =
        has_zero_points ? whole.quant.zero_points[whole.quant.per_channel() ? channel : 0] : 0;
    for (std::int32_t tap = 0; tap < y.taps * x.taps; ++tap, to += run) {
      const std::int64_t row = y.filter_index(phase / x.count, tap / x.taps);
      const std::int64_t column = x.filter_index(phase % x.count, tap % x.taps);
      if (row < shape[1] && column < shape[2]) {
        std::memcpy(to, &whole.data.bytes[((channel * shape[1] + row) * shape[2] + column) * run],
                    run);
      } else {
        std::memset(to, zero, run);
      }
    }
  }
  filter.data = share(std::move(weights));
  return filter;
}

Status emit_phases(Lowering& lowering, const Phases& y, const Phases& x) {
  const Tensor whole = lowering.input(1);
  const Shape shape = lowering.output().shape;
  if (capped_product(y.count, x.count, shape[3], y.taps, x.taps, whole.shape[3], 8) > kMaxBytes) {
    return unsupported("its filter would be too large at this stride");
  }
  Tensor bias = bias_of(lowering);
  bias.quant = {};  // By now it has the scale of the sums.
  bias.shape = {y.count * x.count * shape[3]};
  bias.data = share(repeated(bias.data.bytes, y.count * x.count));
  Graph plain = plain_convolution(
      lowering,
      phase_filter(whole, y, x,
                   is_quantized(lowering.output().type) || whole.weights_only || whole.is_4bit()),
      std::move(bias), Padding::pads(y.pad_before, y.pad_after, x.pad_before, x.pad_after));
  PLUMB_TRY(infer_node(plain, plain.nodes[0]));
  const NodeView convolution(plain, plain.nodes[0]);
  PLUMB_TRY_VALUE(layer, describe_conv(convolution));

  const Node& node = lowering.node();
  const Shape& phased = convolution.output().shape;
  const bool is_direct = y.place.size * x.place.size == 1 && phased == shape &&
                         y.place.origin == 0 && x.place.origin == 0;
  const TensorId result =
      is_direct ? node.outputs[0] : add_temporary(lowering, lowering.output(), phased);
  PLUMB_TRY(emit_conv(lowering, std::move(layer),
                      {.input = node.inputs[lowering.definition().roles.data], .output = result}));
  if (is_direct) return {};
  const Region blocks = Region::dense({phased[0], phased[1], phased[2], y.count, x.count, shape[3]})
                            .permuted({0, 1, 3, 2, 4, 5});
  for (const BlockMatch& match : match_blocks(blocks, shape, y.place, x.place)) {
    emit_copy(lowering, {result, match.blocks}, {node.outputs[0], match.image});
  }
  return {};
}

Status lower_transpose_conv(Lowering& lowering) {
  // Taps of zero cost nothing while all the phases fit in the lanes that one would leave idle.
  constexpr std::int64_t kFreeChannels = 16;
  const Size2D stride = options_of(lowering).stride;
  const bool merged =
      capped_product(stride.height, stride.width, lowering.output().shape[3]) <= kFreeChannels;
  for (const Phases& y : group_phases(lowering, 1, stride.height, merged)) {
    for (const Phases& x : group_phases(lowering, 2, stride.width, merged)) {
      PLUMB_TRY(emit_phases(lowering, y, x));
    }
  }
  return {};
}

}  // namespace

std::span<const OpDefinition> transpose_conv_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::convolution_2d_transpose_bias,
       .arity = {3, 3},
       .roles = {.weights = WeightRoles{.takes_weights_only = true}},
       .options = TransposeConvOptions(),
       .traits = kLayerTraits,
       .portability = {.origin = Origin::mediapipe_custom},
       .compute = {infer_transpose_conv, lower_transpose_conv}},
      // ONE's interpreter refuses it with an activation, so it may not gain one.
      {.op = Op::transpose_conv,
       .arity = {3, 4},
       .roles = {.data = 2,
                 .weights = WeightRoles{.bias = 3, .takes_weights_only = true},
                 .output_shape = 0},
       .options = TransposeConvOptions(),
       .traits = kLayerTraits,
       .portability = {.find_obstacle = find_layer_obstacle},
       .compute = {infer_transpose_conv, lower_transpose_conv}},
  };
  return kOps;
}

}  // namespace plumb::ops
