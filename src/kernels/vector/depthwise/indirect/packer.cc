#include "kernels/vector/depthwise/indirect/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/depthwise/flat/packer.h"

namespace plumb {
namespace {

constexpr std::int32_t kTableEntries = 1536;
// Where windows hardly overlap, each entry has cache lines of its own for the next block to find.
constexpr std::int32_t kDistinctTableEntries = 256;
constexpr std::int32_t kMostIndirectTaps = 4096;
constexpr std::int64_t kMostCopiedBytes = 1 << 20;

struct IndirectLayout {
  IndirectPlan plan;
  std::int64_t copied_bytes;
  std::int64_t scratch_bytes;
};

IndirectLayout lay_out_indirect(VectorFormat format, const ConvProblem& p) {
  const bool overlaps = p.x.stride + 1 < p.x.filter;
  const std::int32_t entries =
      overlaps || p.group_outputs == 1 ? kTableEntries : kDistinctTableEntries;
  const std::int32_t pixels =
      std::max(entries / p.taps() / kIndirectTilePixels, 2) * kIndirectTilePixels;
  const std::int32_t columns = std::min(p.x.output, pixels);
  const std::int32_t rows = std::min(p.y.output, pixels / columns);
  const std::int32_t steps = divide_up(p.taps(), format.group());
  const std::int64_t padding = round_up(std::int64_t{p.groups} * p.element_bytes(), kCacheLine);
  const std::int32_t list = round_up(rows * columns + 2 * kIndirectTilePixels, 8) * 8;
  const std::int64_t span =
      std::min<std::int64_t>(p.x.input, std::int64_t{columns - 1} * p.x.stride + p.x.extent());
  const std::int64_t copied_row =
      p.groups < format.lanes() ? round_up(span * p.input.column, kCacheLine) : 0;
  const std::int64_t copied = capped_product(rows, p.y.filter, copied_row);
  return {{{rows, columns},
           steps,
           static_cast<std::int32_t>(format.block_bytes(1, steps + 1)),
           static_cast<std::int32_t>(padding),
           list,
           static_cast<std::int32_t>(copied_row)},
          copied,
          2 * std::int64_t{kCacheLine} + padding + std::int64_t{1 + p.taps()} * list + copied};
}

// The times are for a vector of outputs, in units of what a flat band takes for a tap. They are a
// fit to the two kernels over plumb_sweep's layers.
bool beats_flat_bands(VectorFormat format, const ConvProblem& p) {
  const double taps = p.taps();
  const double lanes_per_output =
      static_cast<double>(round_up(p.output_channels(), format.lanes())) / p.output_channels();
  const double indirect = (taps * (is_float(p.type) ? 1.5 : 3.5) + 6) * lanes_per_output;
  return indirect < taps + flat_gathers_per_output(format, p) * (p.group_outputs > 1 ? 14 : 9) + 8;
}

}  // namespace

bool indirect_accepts(VectorFormat format, const ConvProblem& problem) {
  return problem.layout == Layout::nhwc && problem.taps() <= kMostIndirectTaps &&
         flat_accepts(format, problem) && beats_flat_bands(format, problem) &&
         lay_out_indirect(format, problem).copied_bytes <= kMostCopiedBytes;
}

KernelNeeds indirect_needs(VectorFormat format, const ConvProblem& problem) {
  const IndirectLayout layout = lay_out_indirect(format, problem);
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         divide_up(problem.output_channels(), format.lanes())};
  return {IndirectPlan::kBlocksOffset + capped_product(domain.blocks, layout.plan.block_bytes),
          layout.scratch_bytes, split_domain(domain, Domain::Axis::rows, kIndirectTilePixels)};
}

void pack_indirect(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                   std::byte* data) {
  const IndirectPlan plan = lay_out_indirect(format, problem).plan;
  store(data, 0, plan);
  data += IndirectPlan::kBlocksOffset;
  for (std::int32_t first = 0; first < problem.output_channels(); first += format.lanes()) {
    // A load of one channel for each lane stays within the pixel, if the pixel is so wide.
    const std::int32_t source =
        std::min(first / problem.group_outputs, std::max(problem.groups - format.lanes(), 0));
    std::byte* const sources = data + format.weights_offset(1) + plan.steps * format.vector_bytes;
    BlockWriter writer(format, 1, problem, weights, data);
    for (std::int32_t lane = 0; lane < format.lanes(); ++lane) {
      const std::int32_t channel = std::min(first + lane, problem.output_channels() - 1);
      writer.add_lane(channel);
      store(sources, lane, channel / problem.group_outputs - source);
    }
    for (std::int32_t tap = 0; tap < problem.taps(); ++tap) {
      writer.place_tap(tap / format.group(), tap % format.group(), tap / problem.x.filter,
                       tap % problem.x.filter);
    }
    writer.finish();
    store(data + IndirectPlan::kSourceOffset, 0, source);
    data += plan.block_bytes;
  }
}

}  // namespace plumb
