// A convolution as the benchmarks' CSV files describe it. The layout is NHWC and the padding SAME.
#pragma once

#include <cstdio>
#include <optional>
#include <string_view>

#include "plumb/conv_spec.h"

namespace plumb::bench {

struct ConvLayer {
  char op[24];  // CONV_2D or DEPTHWISE_CONV_2D.
  int height;
  int width;
  int inputs;   // Channels.
  int outputs;  // Channels.
  int filter_height;
  int filter_width;
  int stride;
  int dilation;

  // Reads the members, in their order, from the comma-separated fields that `text` starts with.
  static std::optional<ConvLayer> parse(const char* text) {
    ConvLayer layer = {};
    // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): Plumb validates the sizes.
    const int fields =
        std::sscanf(text, "%23[^,],%d,%d,%d,%d,%d,%d,%d,%d", layer.op, &layer.height, &layer.width,
                    &layer.inputs, &layer.outputs, &layer.filter_height, &layer.filter_width,
                    &layer.stride, &layer.dilation);
    // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    return fields == 9 ? std::optional(layer) : std::nullopt;
  }

  [[nodiscard]] bool is_depthwise() const { return std::string_view(op) == "DEPTHWISE_CONV_2D"; }
  [[nodiscard]] int groups() const { return is_depthwise() ? inputs : 1; }
  // The products in one output's sum.
  [[nodiscard]] int terms() const { return filter_height * filter_width * inputs / groups(); }

  // The quantization and the activation are left to the caller.
  [[nodiscard]] ConvSpec spec(DType type) const {
    const Shape filter = is_depthwise() ? Shape{1, filter_height, filter_width, outputs}
                                        : Shape{outputs, filter_height, filter_width, inputs};
    return {.input = {{1, height, width, inputs}, type},
            .filter = {filter, type},
            .output = {.type = type},
            .stride = {stride, stride},
            .dilation = {dilation, dilation},
            .padding = Padding::same()};
  }
};

}  // namespace plumb::bench
