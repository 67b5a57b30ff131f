// The scale of a quantized layer's bias.
//
// A layer's sums have the scale of its input times that of its filter, and kernels add the bias's
// integers to them. Converters give the bias that same scale, and TFLite rarely checks.
#pragma once

#include <optional>

#include "ops/framework/operator.h"

namespace plumb::ops {

// For an inferred node: its bias converted to the scale of its sums, or nothing if it has no bias
// that needs this. A bias is left as it is, and the result is TFLite's, if that moves no output by
// half a step. Converters do round scales, and let layers share one bias of zeros.
//
// It fails if the bias is not constant, or would not fit its type.
Result<std::optional<Tensor>> bias_in_scale_of_sums(const NodeView& view);

// Likewise for any bias, where the sums become steps of `output_scale`.
Result<std::optional<Tensor>> bias_in_scale(const Tensor& bias, const TensorQuantization& sums,
                                            double output_scale);

// The quantization of the sums of a layer with these operands.
TensorQuantization quantization_of_sums(const Tensor& data, const Tensor& filter);

}  // namespace plumb::ops
