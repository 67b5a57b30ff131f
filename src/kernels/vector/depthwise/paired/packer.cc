#include "kernels/vector/depthwise/paired/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb {
namespace {

// A block reads part of a cache line of each pixel, and the next blocks should still find the rest.
constexpr std::int32_t kMostBandPixels = 288;
constexpr std::int32_t kMostBandColumns = 56;

std::int32_t inputs_under(const WindowAxis& axis, std::int32_t outputs) {
  return (outputs - 1) * axis.stride + axis.filter;
}

PairedBand choose_paired_band(const ConvParams& p) {
  const std::int32_t columns = round_up(std::min(p.x.output, kMostBandColumns), 2);
  const std::int32_t input_rows =
      std::clamp(kMostBandPixels / inputs_under(p.x, columns), p.y.filter, kPairedMostInputRows);
  return {(input_rows - p.y.filter) / p.y.stride + 1, columns};
}

std::int64_t paired_block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(2, PairedSteps{p.y.filter, p.y.stride}.count());
}

}  // namespace

bool paired_accepts(VectorFormat format, const ConvProblem& problem) {
  return sliding_accepts(format, problem) && problem.groups >= 2 * format.lanes();
}

KernelNeeds paired_needs(VectorFormat format, const ConvProblem& problem) {
  const std::int32_t width = 2 * format.lanes();
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         divide_up(problem.groups / width, kPairedBlocksInTile)};
  const PairedBand band = choose_paired_band(problem);
  const std::int64_t table_bytes =
      std::int64_t{inputs_under(problem.x, band.columns) + 1} *
      round_up(inputs_under(problem.y, band.rows) * 8, format.vector_bytes);
  return {kPairedBlocksOffset +
              capped_product(divide_up(problem.groups, width), paired_block_bytes(format, problem)),
          kCacheLine + round_up(std::int64_t{problem.groups}, kCacheLine) + table_bytes,
          split_domain(domain, Domain::Axis::rows, 8)};
}

void pack_paired(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                 std::byte* data) {
  store(data, 0, choose_paired_band(problem));
  data += kPairedBlocksOffset;
  const PairedSteps steps = {problem.y.filter, problem.y.stride};
  const std::int32_t last_row = steps.filter - 1;
  const std::int32_t width = 2 * format.lanes();
  for (std::int32_t next = 0; next < problem.groups; next += width) {
    BlockWriter writer(format, 2, problem, weights, data);
    const std::int32_t first = std::min(next, problem.groups - width);
    // As interleave_pairs leaves them.
    for (std::int32_t half = 0; half < 2; ++half) {
      for (std::int32_t lane = 0; lane < format.lanes(); ++lane) {
        writer.add_lane(first + lane / 4 * 8 + half * 4 + lane % 4);
      }
    }
    for (std::int32_t column = 0; column < steps.filter; ++column) {
      for (std::int32_t row = 0; row < last_row; ++row) {
        writer.place_tap(steps.down(row, column), row % 2, row, column);
      }
      const bool is_second = column % 2 == 0;
      writer.place_tap(steps.across(is_second ? column - 1 : column), is_second ? 1 : 0, last_row,
                       column);
      if (steps.stride == 1) {
        writer.place_tap(steps.across(is_second ? column : column - 1), is_second ? 0 : 1, last_row,
                         column, true);
      }
    }
    writer.finish();
    data += paired_block_bytes(format, problem);
  }
}

}  // namespace plumb
