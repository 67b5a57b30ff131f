// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR.

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// Each output row and column has an entry in a table.
constexpr std::int64_t kMaxResizedSide = 1 << 20;
constexpr std::int32_t kWholeWeight = 1 << ResizeTap::kWeightBits;

// Where the outputs along one axis lie in the input, with TFLite's roundings.
class Sampling {
 public:
  Sampling(std::int32_t input, std::int32_t output, const ResizeOptions& options)
      : last_(input - 1), options_(options) {
    const int ends = options.align_corners && output > 1 ? 1 : 0;
    scale_ = static_cast<float>(input - ends) / static_cast<float>(output - ends);
    fixed_scale_ =
        (std::int64_t{kWholeWeight} * (input - ends) + (output - ends) / 2) / (output - ends);
  }

  [[nodiscard]] ResizeTap nearest(std::int32_t position) const {
    const float place = (static_cast<float>(position) + centre()) * scale_;
    const std::int32_t index = inside(options_.align_corners ? std::round(place) : place);
    return {index, index};
  }

  [[nodiscard]] ResizeTap in_float(std::int32_t position) const {
    const float place = (static_cast<float>(position) + centre()) * scale_ - centre();
    ResizeTap tap = {inside(std::floor(place)), inside(std::ceil(place))};
    tap.fraction = place - static_cast<float>(tap.low);
    if (tap.low != tap.high) tap.weight = static_cast<std::int32_t>(tap.fraction * kWholeWeight);
    return tap;
  }

  [[nodiscard]] ResizeTap in_integers(std::int32_t position) const {
    const std::int64_t offset =
        options_.half_pixel_centers ? fixed_scale_ / 2 - kWholeWeight / 2 : 0;
    const std::int64_t place = position * fixed_scale_ + offset;
    ResizeTap tap = {inside(place / kWholeWeight),
                     inside((place + kWholeWeight - 1) / kWholeWeight)};
    if (tap.low != tap.high) tap.weight = static_cast<std::int32_t>(place % kWholeWeight);
    tap.fraction = static_cast<float>(tap.weight) / kWholeWeight;
    return tap;
  }

 private:
  [[nodiscard]] float centre() const { return options_.half_pixel_centers ? 0.5F : 0; }

  [[nodiscard]] std::int32_t inside(auto index) const {
    return IntegerRange{0, last_}.clamp(static_cast<std::int64_t>(index));
  }

  std::int32_t last_;
  const ResizeOptions& options_;
  float scale_;
  std::int64_t fixed_scale_;
};

std::vector<ResizeTap> make_taps(const NodeView& view, int axis) {
  const std::int32_t outputs = view.output().shape[axis];
  const Sampling sampling(view.input().shape[axis], outputs, view.options<ResizeOptions>());
  const bool is_signed = view.input().type == DType::int8 || view.input().type == DType::int16;
  std::vector<ResizeTap> taps(outputs);
  for (std::int32_t i = outputs - 1; i >= 0; --i) {
    taps[i] = view.node().op == Op::resize_nearest_neighbor ? sampling.nearest(i)
              : is_signed                                   ? sampling.in_integers(i)
                                                            : sampling.in_float(i);
    const bool continues =
        i + 1 < outputs && taps[i].low == taps[i + 1].low && taps[i].high == taps[i + 1].high;
    taps[i].run_end = continues ? taps[i + 1].run_end : i + 1;
  }
  return taps;
}

// The binary places that the fractions need, or more than a weight has.
std::int32_t fraction_bits(std::span<const ResizeTap> taps) {
  std::uint32_t used = kWholeWeight;
  for (const ResizeTap& tap : taps) {
    const float scaled = tap.fraction * kWholeWeight;
    if (scaled != std::floor(scaled)) return ResizeTap::kWeightBits + 1;
    used |= saturating_cast<std::int32_t>(scaled);
  }
  return ResizeTap::kWeightBits - std::countr_zero(used);
}

Status infer_resize(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  PLUMB_TRY(check_rank(inference.input(), "input", 4));
  if (inference.node().op == Op::resize_bilinear) {
    PLUMB_TRY(
        check_same_type(inference, {DType::float32, DType::int8, DType::uint8, DType::int16}));
    const auto& options = inference.options<ResizeOptions>();
    if (options.align_corners && options.half_pixel_centers) {
      return invalid("it cannot both align corners and use half-pixel centres");
    }
  }
  const Shape& input = inference.input().shape;
  PLUMB_TRY_VALUE(size, counted_integers(inference, 1, "size", 2));
  if (std::min<std::int64_t>({input[1], input[2], size[0], size[1]}) < 1) {
    return invalid("it cannot resize ", input, " to ", size[0], "x", size[1]);
  }
  if (std::max<std::int64_t>({input[1], input[2], size[0], size[1]}) > kMaxResizedSide) {
    return unsupported("its input or output has a side longer than ", kMaxResizedSide);
  }
  const std::int64_t dims[] = {input[0], size[0], size[1], input[3]};
  return set_checked_shape(inference, dims);
}

Status lower_resize(Lowering& lowering) {
  const Node& node = lowering.node();
  const Shape& from = lowering.input().shape;
  const Shape& to = lowering.output().shape;
  std::vector<ResizeTap> taps = make_taps(lowering, 1);
  const std::vector<ResizeTap> columns = make_taps(lowering, 2);
  const std::int32_t bytes = element_bytes(lowering.input());
  const ResizeParams p = {ByteStrides::nhwc(from[1], from[2], from[3], bytes),
                          ByteStrides::nhwc(to[1], to[2], to[3], bytes),
                          to[1],
                          to[2],
                          to[3],
                          fraction_bits(taps),
                          fraction_bits(columns),
                          lowering.input().type};
  const auto& family =
      node.op == Op::resize_bilinear ? table::resize_bilinear : table::resize_nearest;
  taps.insert(taps.end(), columns.begin(), columns.end());
  Task& task = lowering.emit(family, p, {node.inputs[0]}, node.outputs, taps);
  task.domain = {to[0], to[1]};
  task.row_windows = {std::nullopt};
  return {};
}

}  // namespace

std::span<const OpDefinition> resize_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::resize_bilinear,
       .arity = {2, 2},
       .options = ResizeOptions(),
       .traits = {.inexact_in_float = true, .requantize = Requantize::outputs},
       .compute = {infer_resize, lower_resize}},
      {.op = Op::resize_nearest_neighbor,
       .arity = {2, 2},
       .options = ResizeOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {int32, int64, float16, boolean, complex64}},
       .compute = {infer_resize, lower_resize}},
  };
  return kOps;
}

}  // namespace plumb::ops
