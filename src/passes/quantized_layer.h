// A quantized convolution or dense layer, as a function from channels to channels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/dtype.h"
#include "ops/nn/convolution.h"

namespace plumb::passes {

// For each channel of a tensor: bounds on its stored values, whatever the model's inputs are.
using ChannelRanges = std::vector<IntegerRange>;
// One flag for each channel of a tensor.
using ChannelMarks = std::vector<bool>;
// Channels, in ascending order.
using ChannelList = std::vector<std::int32_t>;

constexpr bool is_single_value(IntegerRange range) { return range.min == range.max; }

class QuantizedLayer {
 public:
  // Nothing for any other operator, or for a layer that has several groups of several channels,
  // weights that are computed or wider than 8 bits, or a bias in another scale than its sums. A
  // dense layer may read several pixels of `input_channels` each.
  static std::optional<QuantizedLayer> of(const ops::NodeView& view, std::int32_t input_channels);

  // Whether each output channel reads only the input channel of its own number.
  [[nodiscard]] bool is_channelwise() const { return problem_.groups > 1; }

  [[nodiscard]] ChannelRanges output_ranges(const ChannelRanges& inputs) const;

  // Marks the inputs on which some of `outputs` depend, in a way that the bias cannot take over.
  // The layer is not channelwise.
  void mark_needed_inputs(const ChannelRanges& inputs, const ChannelMarks& outputs,
                          ChannelMarks& is_needed) const;

  // The layer's operands if only these channels are kept. The bias stands in for each other input
  // with one of the values that it can have, so the results stay within `output_ranges`.
  [[nodiscard]] Tensor filter_for(const ChannelList& inputs, const ChannelList& outputs) const;
  [[nodiscard]] Tensor bias_for(const ChannelRanges& ranges, const ChannelList& inputs,
                                const ChannelList& outputs) const;

 private:
  class Row;
  struct ExtremeInputs;

  // Bounds on a sum, in 64 bits so that they show where 32 would wrap.
  struct SumRange {
    std::int64_t min = 0;
    std::int64_t max = 0;
  };

  QuantizedLayer(ops::ConvLayer layer, const ConvProblem& problem, std::int32_t input_channels);

  [[nodiscard]] ConvWeights weights_of(const ConvSpec& spec) const;
  // What a tap can see in an input channel, without the zero point. Padding is seen as 0.
  [[nodiscard]] IntegerRange seen(IntegerRange stored) const;
  // Nothing if the output varies widely.
  [[nodiscard]] std::optional<SumRange> narrow_sums(std::int32_t output, std::int64_t bias,
                                                    std::span<const ExtremeInputs> looks) const;
  [[nodiscard]] IntegerRange results_of(SumRange sums, Multiplier multiplier) const;

  ops::ConvLayer layer_;
  ConvProblem problem_;
  std::int32_t input_channels_;
};

// A constant with only some positions of one axis. The list is repeated along an axis that is a
// multiple of `period` long.
Tensor take_channels(const Tensor& constant, int axis, std::int32_t period,
                     const ChannelList& channels);

}  // namespace plumb::passes
