// Checks a caller's spec and restates it for the kernels.
#pragma once

#include <cstdint>

#include "kernels/api/conv.h"
#include "plumb/conv_spec.h"
#include "plumb/result.h"

namespace plumb::conv {

enum class ConvKind : std::uint8_t { regular, depthwise };

Result<ConvProblem> make_problem(ConvKind kind, const ConvSpec& spec);

// For ConvOutput::float_sums. The spec has the types that that names, and no quantization or
// bounds.
Result<ConvProblem> make_float_sums_problem(ConvKind kind, const ConvSpec& spec);

// The two halves of make_problem, in this order.
Status set_geometry(ConvKind kind, const ConvSpec& spec, ConvProblem& problem);
Status set_arithmetic(ConvKind kind, const ConvSpec& spec, ConvProblem& problem);

Shape output_shape(const ConvParams& params);

// From the first element to the end of the last.
std::int64_t input_bytes(const ConvParams& params);
std::int64_t output_bytes(const ConvParams& params);

}  // namespace plumb::conv
