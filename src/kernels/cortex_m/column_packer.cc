#include "kernels/cortex_m/column_packer.h"

#include "kernels/cortex_m/conv_layout.h"
#include "kernels/cortex_m/conv_packer.h"

namespace plumb::cortex_m {
namespace {

PackedMatrix matrix_of(Extension extension, const ConvProblem& p) {
  return filter_matrix(p, p.has_int4_filter ? 4 : 8, strip_format(extension));
}

// The spare area holds one patch.
MemoryLayout choose_layout(Extension extension, const ConvProblem& p) {
  const ProductShape shape = ProductShape::of(matrix_of(extension, p));
  const std::int32_t table_bytes = p.y.filter * kWordBytes;
  const Staging staging = staging_for(extension, shape, DType::int8,
                                      std::int64_t{p.y.output} * p.x.output, staging_budget(p));
  return {.block_bytes = shape.column_stride,
          .pixels = staging.rows,
          .staged_offset = table_bytes,
          .spare_offset = table_bytes + staging.bytes};
}

void pack_column(const ConvProblem& p, const ConvWeights& weights, const PackedMatrix& matrix,
                 std::int32_t channel, std::byte* column) {
  std::byte* const steps = column + matrix.span_start(0) * kWordBytes;
  std::int32_t total = 0;
  for (std::int32_t term = 0; term < p.terms(); ++term) {
    const std::int32_t tap = term / p.group_inputs;
    const auto weight = weights.at<std::int16_t>(channel, tap / p.x.filter, tap % p.x.filter,
                                                 term % p.group_inputs);
    const std::uint32_t bits = weight & ((1 << matrix.value_bits) - 1);
    const std::int32_t step = term / matrix.step_depth();
    const std::int32_t position = bit_position(matrix.value_bits, term % matrix.step_depth());
    store(steps, step, load<std::uint32_t>(steps, step) | bits << position);
    total += weight;
  }
  if (matrix.strip.has_totals) store(column, 0, total);
}

}  // namespace

template <int kBits>
bool accepts_columns(const ConvProblem& p) {
  return accepts_conv(p) && !accepts_depthwise(p) && p.has_int4_filter == (kBits == 4);
}

template <Extension kExtension>
KernelNeeds ColumnPacker<kExtension>::needs(const ConvProblem& p) {
  constexpr std::int32_t kRatioBytes = 2 * sizeof(std::int32_t) + sizeof(std::int8_t);
  const MemoryLayout layout = choose_layout(kExtension, p);
  const std::int32_t channel_bytes =
      layout.block_bytes + (p.output_kind == ConvOutput::activations ? kRatioBytes : 0);
  return {
      .params_bytes = sizeof layout,
      .weight_bytes = capped_product(p.output_channels(), channel_bytes),
      .scratch_bytes = kWordBytes - 1 + layout.spare_offset + (is_pointwise(p) ? 0 : p.terms()),
      .domain = split_domain({p.images, p.y.output, p.x.output}, Domain::Axis::rows, kDspPassRows)};
}

template <Extension kExtension>
void ColumnPacker<kExtension>::pack(const ConvProblem& p, const ConvWeights& weights,
                                    std::byte* packed) {
  const PackedMatrix matrix = matrix_of(kExtension, p);
  const std::ptrdiff_t channels = p.output_channels();
  std::byte* const biases = packed + matrix.bytes();
  for (std::int32_t channel = 0; channel < channels; ++channel) {
    pack_column(p, weights, matrix, channel, packed + channel * matrix.strip_bytes());
    if (p.output_kind != ConvOutput::activations) continue;
    const Multiplier ratio = weights.multiplier(channel);
    store(biases, channel, static_cast<std::int32_t>(weights.integer_bias(channel)));
    store(biases, channels + channel, ratio.mantissa);
    store(biases + 2 * channels * kWordBytes, channel, static_cast<std::int8_t>(ratio.shift));
  }
}

template <Extension kExtension>
void ColumnPacker<kExtension>::write_params(const ConvProblem& p, std::byte* params) {
  store(params, 0, choose_layout(kExtension, p));
}

template bool accepts_columns<4>(const ConvProblem&);
template bool accepts_columns<8>(const ConvProblem&);
template struct ColumnPacker<Extension::dsp>;
template struct ColumnPacker<Extension::helium>;

}  // namespace plumb::cortex_m
