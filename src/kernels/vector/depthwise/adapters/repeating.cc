#include "kernels/vector/depthwise/adapters/repeating.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb::repeating {
namespace {

// A ring that falls out of the second-level cache loses to the flat method, whose cache tiles also
// cut the columns.
constexpr std::int64_t kMaxRingBytes = 256 << 10;

// A band has this many rows of each phase, which is the most that the sliding method takes at once.
constexpr std::int64_t kRowsPerPhase = 4;

// The zipped method takes twice as many in a block that fills a quarter of a vector. It gets them
// if they add no more than this to the ring, or than the model has to spare.
constexpr std::int64_t kMaxSpareRowsBytes = 8 << 10;

std::int64_t repeated_row_bytes(const ConvParams& p) {
  const std::int64_t source = std::int64_t{p.x.input} * p.groups * p.element_bytes();
  return round_up(capped_product(round_up(source, kShuffleBytes), p.group_outputs), kCacheLine);
}

std::int64_t ring_rows(const ConvParams& p, std::int64_t band_rows) {
  const std::int64_t outputs = std::min<std::int64_t>(band_rows, p.y.output);
  return std::min<std::int64_t>((outputs - 1) * p.y.stride + p.y.extent(), p.y.input);
}

std::int64_t ring_bytes(const ConvParams& p, std::int64_t band_rows) {
  return capped_product(ring_rows(p, band_rows), repeated_row_bytes(p));
}

std::int64_t choose_band_rows(VectorFormat format, const ConvProblem& p) {
  const std::int64_t usual = kRowsPerPhase * p.y.dilation;
  const std::int64_t spare = std::max<std::int64_t>(p.spare_scratch_bytes, kMaxSpareRowsBytes);
  const bool has_segments = is_8bit(p.type) && format.vector_bytes > 2 * kShuffleBytes;
  const bool doubles =
      has_segments && !p.prefers_memory &&
      ring_bytes(p, 2 * usual) <= std::min(ring_bytes(p, usual) + spare, kMaxRingBytes);
  return std::min<std::int64_t>(doubles ? 2 * usual : usual, p.y.output);
}

MemoryLayout choose_layout(VectorFormat format, const ConvProblem& p) {
  const std::int64_t band_rows = choose_band_rows(format, p);
  const std::int32_t shuffles_end =
      std::int32_t{sizeof(MemoryLayout)} + p.group_outputs * kShuffleBytes;
  return {.band_rows = static_cast<std::int32_t>(band_rows),
          .ring_rows = static_cast<std::int32_t>(ring_rows(p, band_rows)),
          .ring_bytes = static_cast<std::int32_t>(ring_bytes(p, band_rows)),
          .inner_offset = round_up(shuffles_end, kCacheLine)};
}

ConvProblem inner_problem(ConvProblem p) {
  p.input = {.row = static_cast<std::int32_t>(repeated_row_bytes(p)),
             .column = p.output_channels() * p.element_bytes(),
             .channel = p.element_bytes()};
  p.groups = p.output_channels();
  p.group_outputs = 1;
  return p;
}

}  // namespace

bool accepts(const AdaptedMethod& inner, const ConvProblem& problem) {
  // A single input channel is left to the gemm method. Rows are repeated without regard to where
  // their pixels end, so those must be dense. The inner call has no inputs for an epilogue.
  return !problem.has_epilogue && problem.groups > 1 && problem.group_inputs == 1 &&
         problem.layout == Layout::nhwc &&
         problem.input.column == problem.groups * problem.element_bytes() &&
         ring_bytes(problem, choose_band_rows(inner.format, problem)) <= kMaxRingBytes &&
         inner.accepts(inner_problem(problem));
}

KernelNeeds needs(const AdaptedMethod& inner, const ConvProblem& problem) {
  const MemoryLayout layout = choose_layout(inner.format, problem);
  KernelNeeds total = inner.needs(inner_problem(problem));
  total.params_bytes += layout.inner_offset + std::int64_t{sizeof(ConvParams)};
  total.scratch_bytes += kCacheLine + layout.ring_bytes;
  return total;
}

void pack(const AdaptedMethod& inner, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data) {
  inner.pack(inner_problem(problem), weights, data);
}

void write_params(const AdaptedMethod& inner, const ConvProblem& problem, std::byte* params) {
  const MemoryLayout layout = choose_layout(inner.format, problem);
  store(params, 0, layout);
  const std::int32_t element = problem.element_bytes();
  for (std::int32_t byte = 0; byte < problem.group_outputs * kShuffleBytes; ++byte) {
    const std::int32_t source_element = byte / element / problem.group_outputs;
    store(params + sizeof layout, byte,
          static_cast<std::uint8_t>(source_element * element + byte % element));
  }
  const ConvProblem repeated = inner_problem(problem);
  store<ConvParams>(params + layout.inner_offset, 0, repeated);
  inner.write_params(repeated, params + layout.inner_offset + sizeof(ConvParams));
}

}  // namespace plumb::repeating
