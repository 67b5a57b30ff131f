#include "kernels/vector/depthwise/adapters/repeating.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb {
namespace {

// A ring that falls out of the second-level cache loses to flat bands, which also split columns.
constexpr std::int64_t kMostRingBytes = 256 << 10;
constexpr std::int64_t kRepeatBandRows = 4;

std::int64_t repeated_row_bytes(const ConvParams& p) {
  const std::int64_t source = std::int64_t{p.x.input} * p.groups * p.element_bytes();
  return round_up(capped_product(round_up(source, RepeatPlan::kShuffleBytes), p.group_outputs),
                  kCacheLine);
}

std::int64_t repeat_band_rows(const ConvParams& p) {
  return std::min<std::int64_t>(kRepeatBandRows * p.y.dilation, p.y.output);
}

std::int64_t repeat_ring_rows(const ConvParams& p) {
  return std::min<std::int64_t>((repeat_band_rows(p) - 1) * p.y.stride + p.y.extent(), p.y.input);
}

RepeatPlan plan_repeats(const ConvParams& p) {
  return {static_cast<std::int32_t>(repeat_band_rows(p)),
          static_cast<std::int32_t>(repeat_ring_rows(p)),
          static_cast<std::int32_t>(repeat_ring_rows(p) * repeated_row_bytes(p)),
          round_up(std::int32_t{sizeof(RepeatPlan)} + p.group_outputs * RepeatPlan::kShuffleBytes,
                   kCacheLine)};
}

ConvProblem on_repeated_input(ConvProblem p) {
  p.input = {0, static_cast<std::int32_t>(repeated_row_bytes(p)),
             p.output_channels() * p.element_bytes(), p.element_bytes()};
  p.groups = p.output_channels();
  p.group_outputs = 1;
  return p;
}

}  // namespace

bool accepts_repeating(const VectorNest& nest, VectorFormat format, const ConvProblem& problem) {
  if (problem.group_outputs == 1) return nest.accepts(format, problem);
  // A single input channel is a better matrix product.
  return problem.groups > 1 && problem.group_inputs == 1 &&
         problem.input.column == problem.groups * problem.element_bytes() &&
         capped_product(repeat_ring_rows(problem), repeated_row_bytes(problem)) <= kMostRingBytes &&
         nest.accepts(format, on_repeated_input(problem));
}

KernelNeeds needs_repeating(const VectorNest& nest, VectorFormat format,
                            const ConvProblem& problem) {
  if (problem.group_outputs == 1) return nest.needs(format, problem);
  const RepeatPlan plan = plan_repeats(problem);
  KernelNeeds needs = nest.needs(format, on_repeated_input(problem));
  needs.data_bytes += plan.inner_offset + std::int64_t{sizeof(ConvParams)};
  needs.scratch_bytes += kCacheLine + plan.ring_bytes;
  return needs;
}

void pack_repeating(const VectorNest& nest, VectorFormat format, const ConvProblem& problem,
                    const ConvWeights& weights, std::byte* data) {
  if (problem.group_outputs == 1) return nest.pack(format, problem, weights, data);
  const RepeatPlan plan = plan_repeats(problem);
  store(data, 0, plan);
  const std::int32_t element = problem.element_bytes();
  for (std::int32_t byte = 0; byte < problem.group_outputs * RepeatPlan::kShuffleBytes; ++byte) {
    store(data + sizeof plan, byte,
          static_cast<std::uint8_t>(byte / element / problem.group_outputs * element +
                                    byte % element));
  }
  const ConvProblem inner = on_repeated_input(problem);
  store<ConvParams>(data + plan.inner_offset, 0, inner);
  nest.pack(format, inner, weights, data + plan.inner_offset + sizeof(ConvParams));
}

}  // namespace plumb
