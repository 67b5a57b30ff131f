// Chooses a convolution's kernel and packs for it. The library and the engine both come through
// here.
#pragma once

#include <cstddef>

#include "conv/problem.h"
#include "core/bytes.h"
#include "kernels/api/conv.h"

namespace plumb::conv {

struct ConvChoice {
  ConvProblem problem;
  const ConvKernel* row = nullptr;
  KernelNeeds needs;

  [[nodiscard]] std::size_t params_bytes() const { return sizeof(ConvParams) + needs.params_bytes; }
  [[nodiscard]] std::size_t weight_bytes() const { return needs.weight_bytes; }

  // The library's *packed bytes* are the parameters and then, on a cache line, the packed weights.
  [[nodiscard]] std::size_t weights_offset() const { return round_up(params_bytes(), kCacheLine); }
  [[nodiscard]] std::size_t packed_bytes() const { return weights_offset() + weight_bytes(); }
};

// Takes the cheapest kernel in the table that the target can run and that accepts the problem.
Result<ConvChoice> choose_kernel(const ConvProblem& problem, Target target);

// Takes the given kernel, which must accept the problem.
Result<ConvChoice> choose_kernel(const ConvProblem& problem, const ConvKernel& row);

// The problem without whatever its packed weights do not depend on. Layers with one filter, bias
// and quantization have the same packed weights if this and their `needs.arrangement` are equal.
ConvProblem without_geometry(ConvProblem problem);

// These two write to bytes that arrive zeroed. `bias` may be null.
void write_params(const ConvChoice& choice, std::byte* params);
void pack_weights(const ConvChoice& choice, const ConvSpec& spec, const std::byte* filter,
                  const std::byte* bias, std::byte* weights);

// Writes both, as the packed bytes, over whatever was there.
void pack_conv(const ConvChoice& choice, const ConvSpec& spec, const std::byte* filter,
               const std::byte* bias, std::byte* packed);

}  // namespace plumb::conv
