#include "kernels/vector/depthwise/paired/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb::paired {
namespace {

// A block reads only a part of a cache line of each input pixel. A cache tile has about this many,
// so that the next block still finds the rest of those lines in the first-level cache.
constexpr std::int32_t kTileInputPixels = 288;

// Keeps the indirection buffer of a narrow image small.
constexpr std::int32_t kMaxInputRows = 16;

std::int32_t inputs_under(const WindowAxis& axis, std::int32_t outputs) {
  return (outputs - 1) * axis.stride + axis.filter;
}

MemoryLayout choose_layout(const ConvParams& p) {
  const std::int32_t columns = round_up(std::min(p.x.output, sliding::kMaxBandColumns), 2);
  const std::int32_t input_rows =
      std::clamp(kTileInputPixels / inputs_under(p.x, columns), p.y.filter, kMaxInputRows);
  return {.rows = (input_rows - p.y.filter) / p.y.stride + 1, .columns = columns};
}

std::int64_t block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(kBlockVectors, Steps{p.y.filter, p.y.stride}.count());
}

void place_taps(Steps steps, BlockWriter& writer) {
  const std::int32_t last_row = steps.filter - 1;
  for (std::int32_t column = 0; column < steps.filter; ++column) {
    for (std::int32_t row = 0; row < last_row; ++row) {
      writer.place_tap(steps.down(row, column), row % 2, row, column);
    }
    // The last row's pairs start at odd columns. With a stride of 1, a copy starts at even ones.
    const std::int32_t slot = 1 - column % 2;
    writer.place_tap(steps.across(column - slot), slot, last_row, column);
    if (steps.stride == 1) {
      writer.place_tap(steps.across(column - column % 2), column % 2, last_row, column, true);
    }
  }
}

}  // namespace

bool accepts(VectorFormat format, const ConvProblem& problem) {
  return sliding::accepts(format, problem) && problem.groups >= kBlockVectors * format.lanes();
}

KernelNeeds needs(VectorFormat format, const ConvProblem& problem) {
  const ChannelBlocks blocks = blocks_of(format.lanes(), problem);
  const Domain domain = {problem.images, problem.y.output, problem.x.output, blocks.units()};
  const MemoryLayout layout = choose_layout(problem);
  // With a stride of 2, the buffer has one column more, before the first window.
  const std::int64_t buffer_bytes =
      std::int64_t{inputs_under(problem.x, layout.columns) + 1} *
      round_up(inputs_under(problem.y, layout.rows) * kAddressBytes, format.vector_bytes);
  return {.params_bytes = sizeof(MemoryLayout),
          .weight_bytes = capped_product(blocks.count(), block_bytes(format, problem)),
          .scratch_bytes =
              kCacheLine + round_up(std::int64_t{problem.groups}, kCacheLine) + buffer_bytes,
          .domain = split_domain(domain, Domain::Axis::rows, sliding::kColumnMultiple),
          .arrangement = {problem.y.stride}};
}

void write_params(VectorFormat /*format*/, const ConvProblem& problem, std::byte* params) {
  store(params, 0, choose_layout(problem));
}

void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data) {
  const ChannelBlocks blocks = blocks_of(format.lanes(), problem);
  for (std::int32_t next = 0; next < blocks.channels; next += blocks.width) {
    BlockWriter writer(format, kBlockVectors, problem, weights, data);
    // Of each eight channels, interleave_pairs puts four in the first vector and four in the
    // second.
    for (std::int32_t half = 0; half < kBlockVectors; ++half) {
      for (std::int32_t lane = 0; lane < format.lanes(); ++lane) {
        writer.add_lane(blocks.start(next) + lane / 4 * 8 + half * 4 + lane % 4);
      }
    }
    place_taps({problem.y.filter, problem.y.stride}, writer);
    writer.finish();
    data += block_bytes(format, problem);
  }
}

}  // namespace plumb::paired
