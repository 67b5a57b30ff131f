// What the arithmetic operators share: checks of types and scales, and the sharing out of work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "core/fixed_point.h"
#include "kernels/api/unary.h"
#include "ops/framework/operator.h"

namespace plumb::ops {

// The first input has one of `types`, and the output has the same.
Status check_same_type(const NodeView& view, std::initializer_list<DType> types);

// Whether a tensor's integers have a scale, or need one: int16 may also stand for itself.
bool is_scaled(const Tensor& tensor);

// One scale and zero point of a tensor. `role` names the tensor in an error. Only a constant may
// have a scale of zero, which converters give to one that is all zeros.
Result<Affine> channel_affine(const Tensor& tensor, const char* role, std::size_t channel);

// Likewise, for weights. Those that are all zero may have a scale of zero, and GGML's scales have
// either sign.
Result<Affine> weight_affine(const Tensor& tensor, const char* role, std::size_t index);

// Likewise, for a tensor that may have only one.
Result<Affine> affine_of(const Tensor& tensor, const char* role);

// Whether a stored value means the same in both tensors. As in TFLite, scales within 1e-6 count as
// the same, unless they are so small that this is over 1% of them. A tensor without a scale agrees
// with any.
bool same_quantization(const Tensor& a, const Tensor& b);

// Fails if the ratio is not a number, or needs more than `max_shift`.
Result<Multiplier> checked_multiplier(double ratio, std::int32_t max_shift = Multiplier::kMaxShift);

// Likewise, for values of at most 16 bits on their way to the quantized type `output`. A ratio too
// large for a multiplier saturates every value but zero, so it gets one that is just large enough.
Result<Multiplier> saturating_multiplier(double ratio, DType output);

// No quantized type has this many steps, so a higher ratio saturates exactly the same values.
inline constexpr double kSaturatingRatio = 0x1p29;

// The multiplier with which QUANTIZE goes from one quantized tensor's steps to another's.
Result<Multiplier> requantization_ratio(const Tensor& input, const Tensor& output);

// For arithmetic on integers that stand for themselves, in which a scale would go unheeded. A
// linear operator is right for any one scale that its first `inputs` inputs and its output share.
Status check_plain_integers(const NodeView& view, std::size_t inputs, bool is_linear);

// Whether TFLite takes `scale` for 2^exponent.
bool is_near_power_of_two(float scale, std::int32_t exponent);

// The bounds of the fused activation. As in TFLite, an open end is the last finite float.
RealRange fused_real_bounds(const NodeView& view);
Result<IntegerRange> fused_stored_bounds(const NodeView& view);

// Makes work items of rows if there are enough, else of columns, else of `granule` blocks.
Domain split_outermost(Domain domain, std::int32_t granule);

// The fewest neighbouring elements that are worth a work item: a vector of bytes.
inline constexpr std::int32_t kElementGranule = 64;

// Checks a node, and says what to compute for a target.
template <class Geometry>
using Chooser = Result<Recipe<Geometry>>(const NodeView&, Target);

}  // namespace plumb::ops
