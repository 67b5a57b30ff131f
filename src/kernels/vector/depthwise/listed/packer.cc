#include "kernels/vector/depthwise/listed/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb::listed {
namespace {

// Listing a row's segments costs as much as the sliding method loses on this many blocks of
// outputs.
constexpr std::int64_t kMinRowBlocks = 32;

// With a dot product, this method must interleave the taps of every window. The sliding and flat
// methods interleave each input once, for all the windows that share it.
bool loses_to_other_methods(VectorFormat format, const ConvProblem& p) {
  if (format.byte_instruction != ByteInstruction::dot) return false;
  const bool is_unstrided = p.y.stride == 1 && p.x.stride == 1;
  if (padded_taps(p) > 1 + kRoundTaps) return is_unstrided || sliding::accepts(format, p);
  return is_unstrided && sliding::accepts(format, p) &&
         capped_product(p.x.output, p.groups / kBlockChannels) < kMinRowBlocks;
}

std::int64_t padding_row_bytes(const ConvParams& p) {
  const std::int32_t pixels = std::min(p.x.output, kMaxPaddedPixels);
  return capped_product(pixels - 1, p.x.stride, p.input.column) + p.groups + kBlockChannels;
}

std::int64_t block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(kBlockVectors, padded_taps(p));
}

}  // namespace

bool accepts(VectorFormat format, const ConvProblem& problem) {
  return problem.group_inputs == 1 && problem.group_outputs == 1 &&
         problem.groups >= kBlockChannels && problem.layout == Layout::nhwc &&
         kTaps.contains(problem.taps()) && is_exact(format, problem) &&
         !loses_to_other_methods(format, problem);
}

KernelNeeds needs(VectorFormat format, const ConvProblem& problem) {
  const ChannelBlocks blocks = blocks_of(problem);
  const Domain domain = {problem.images, problem.y.output, problem.x.output, blocks.units()};
  return {.weight_bytes = capped_product(blocks.count(), block_bytes(format, problem)),
          .scratch_bytes =
              kCacheLine + kMaxBatchSegments * segment_bytes(problem) + padding_row_bytes(problem),
          .domain = split_domain(domain, Domain::Axis::rows, sliding::kColumnMultiple)};
}

void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data) {
  PLUMB_DCHECK(kBlockVectors * format.lanes() == kBlockChannels);
  const ChannelBlocks blocks = blocks_of(problem);
  for (std::int32_t next = 0; next < blocks.channels; next += blocks.width) {
    BlockWriter writer(format, kBlockVectors, problem, weights, data);
    for (std::int32_t lane = 0; lane < blocks.width; ++lane)
      writer.add_lane(blocks.start(next) + lane);
    for (std::int32_t tap = 0; tap < problem.taps(); ++tap) {
      writer.place_tap(tap, 0, tap / problem.x.filter, tap % problem.x.filter);
    }
    writer.finish();
    data += block_bytes(format, problem);
  }
}

}  // namespace plumb::listed
